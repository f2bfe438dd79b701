package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// verdict records before, and says what a change to after comes to.
func verdict(t *testing.T, before, after []string) string {
	path := filepath.Join(t.TempDir(), "record.txt")
	require.NoError(t, check(path, before, true))
	switch {
	case check(path, after, false) == nil:
		return "same"
	case check(path, after, true) == nil:
		return "addition"
	}
	return "break"
}

func TestChangesToGoCode(t *testing.T) {
	const source = `package p
type T struct { A int ` + "`json:\"a\"`" + `; b int }
func (T) M(x int, y ...string) {}
type I interface { Do() }
func F[V any](v V) {}
`
	t.Setenv("GOWORK", "off")
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module example.com/p\ngo 1.26\n"), 0o600))
	facts := func(text string) []string {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "p.go"), []byte(text), 0o600))
		found, err := goFacts(dir, "./...")
		require.NoError(t, err)
		return found
	}
	before := facts(source)
	for _, c := range [][3]string{
		{"x int", "renamed int", "same"}, {"b int", "c bool", "same"}, {"b int", "B int", "addition"},
		{"A int", "A int64", "break"}, {`"a"`, `"b"`, "break"}, {"b int", "b []int", "break"}, {"(T)", "(*T)", "break"},
		{"...string", "[]string", "break"}, {"Do()", "Do(); More()", "break"}, {"V any", "V comparable", "break"}, {"func F", "func f", "break"},
	} {
		assert.Equal(t, c[2], verdict(t, before, facts(strings.Replace(source, c[0], c[1], 1))), c)
	}
}

func TestChangesToRoutes(t *testing.T) {
	const source = `{"paths": {"/a": {"post": {"parameters": [{"name": "q", "in": "query", "schema": {"type": "string"}}],
		"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/A"}}}}}}},
		"components": {"schemas": {"A": {"required": ["x"], "properties": {"x": {"type": "string", "enum": ["on"]}, "y": {"type": "integer"}}}}}}`
	facts := func(text string) []string {
		var description object
		require.NoError(t, json.Unmarshal([]byte(text), &description))
		return openAPIFacts(description)
	}
	for _, c := range [][3]string{
		{`["on"]`, `["on", "off"]`, "addition"}, {`["on"]`, `["off"]`, "break"}, {`"post"`, `"put"`, "break"},
		{`"q"`, `"query"`, "break"}, {`["x"]`, `["x", "y"]`, "break"}, {`"integer"`, `"string"`, "break"},
	} {
		assert.Equal(t, c[2], verdict(t, facts(source), facts(strings.Replace(source, c[0], c[1], 1))), c)
	}
}
