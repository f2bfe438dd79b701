package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// copyModules fills a folder that can serve as GOPROXY. The downloads in Go's
// module cache are already laid out as one, so we copy those that are needed.
func (h handout) copyModules() error {
	fmt.Fprintln(h.progress, "Copying the modules")
	// Each chapter's exercises are a workspace too, and may choose other versions.
	workspaces, err := filepath.Glob(filepath.Join(h.out, "rung", "*", "exercises", "go.work"))
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	for _, workspace := range append(workspaces, filepath.Join(h.out, "rung", "go.work")) {
		if err := h.findNeeded(filepath.Dir(workspace), needed); err != nil {
			return err
		}
	}
	cache, err := output(h.root, nil, "go", "env", "GOMODCACHE")
	if err != nil {
		return err
	}
	for name, required := range needed {
		err := copyFile(filepath.Join(strings.TrimSpace(cache), "cache", "download", name), filepath.Join(h.out, "modules", name))
		if err != nil && (required || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	return nil
}

// findNeeded has the go command download what a workspace needs, and notes the
// files. One that is noted as false is in the cache only if go had a use for it.
func (h handout) findNeeded(workspace string, needed map[string]bool) error {
	graph, err := output(workspace, nil, "go", "mod", "graph")
	if err != nil {
		return err
	}
	inGraph := slices.Compact(slices.Sorted(strings.FieldsSeq(graph)))
	for _, module := range inGraph {
		if strings.Contains(module, "@v") {
			needed[proxyPath(module)+".mod"] = false
			needed[proxyPath(module)+".info"] = false
		}
	}
	const downloaded = "{{with .Module}}{{if and .Version (not .Replace)}}{{.Path}}@{{.Version}}{{end}}{{end}}"
	for _, platform := range h.platforms {
		modules, err := output(workspace, target(platform), "go", "list", "-deps", "-test", "-tags=integration", "-f", downloaded, "work")
		if err != nil {
			return err
		}
		for module := range strings.FieldsSeq(modules) {
			needed[proxyPath(module)+".zip"] = true
			// To find a package of the module a/b, go also looks in the module a, if the graph has one.
			for _, outer := range inGraph {
				if path, _, _ := strings.Cut(outer, "@"); strings.HasPrefix(module, path+"/") && !needed[proxyPath(outer)+".zip"] {
					needed[proxyPath(outer)+".zip"] = false
				}
			}
		}
	}
	return nil
}

var capital = regexp.MustCompile(`[A-Z]`)

// proxyPath is where a proxy keeps PATH@VERSION, less the extension.
func proxyPath(module string) string {
	escaped := strings.ToLower(capital.ReplaceAllString(module, "!$0"))
	return strings.Replace(escaped, "@", "/@v/", 1)
}
