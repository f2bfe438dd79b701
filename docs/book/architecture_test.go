package main

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheArchitectureIsTrueToTheImports(t *testing.T) {
	page, err := os.ReadFile("../architecture.md")
	require.NoError(t, err)
	quoted := regexp.MustCompile("`([^`]+)`")
	column := func(header string, n int) (rows [][]string) {
		table := regexp.MustCompile(`\| ` + header + ` \|.*\n.*\n((?:\|.*\n)+)`).FindStringSubmatch(string(page))
		require.NotNil(t, table)
		for row := range strings.Lines(table[1]) {
			var names []string
			for _, m := range quoted.FindAllStringSubmatch(strings.Split(row, "|")[n], -1) {
				names = append(names, m[1])
			}
			rows = append(rows, names)
		}
		return rows
	}
	rowOf := func(rows [][]string, name string) int {
		at := slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, name) })
		require.NotEqual(t, -1, at, "architecture.md does not list %s", name)
		return at
	}
	modules, layers := column("Module", 1), column("Layer", 2)
	layerOf := func(path string) int {
		name, _, _ := strings.Cut(strings.TrimPrefix(path, "internal/"), "/")
		return rowOf(layers, name)
	}

	listing, err := exec.Command("go", "list", "-f", `{{if .GoFiles}}{{.Name}} {{.ImportPath}} {{join .Imports " "}}{{end}}`, "work").Output()
	require.NoError(t, err)
	const prefix = "github.com/rung/rung/"
	public := make([][]string, len(modules))
	for line := range strings.Lines(string(listing)) {
		words := strings.Fields(line)
		module, path, _ := strings.Cut(strings.TrimPrefix(words[1], prefix), "/")
		row := rowOf(modules, module)
		if words[0] != "main" && !strings.Contains(words[1], "/internal") {
			public[row] = append(public[row], path)
		}
		for _, imported := range words[2:] {
			rest, ours := strings.CutPrefix(imported, prefix)
			if !ours {
				continue
			}
			other, otherPath, _ := strings.Cut(rest, "/")
			assert.LessOrEqual(t, rowOf(modules, other), row, "%s imports %s", words[1], imported)
			if module == "final" && other == "final" && words[0] != "main" {
				assert.GreaterOrEqual(t, layerOf(otherPath), layerOf(path), "%s imports %s", path, otherPath)
			}
		}
	}
	for row, listed := range column("Module", 2) {
		assert.ElementsMatch(t, public[row], listed, modules[row])
	}
}
