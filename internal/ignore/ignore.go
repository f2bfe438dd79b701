// Package ignore says which files git would ignore, without running git.
//
// It reads .gitignore files and .git/info/exclude. It does not read git's
// settings or its index, so it knows no global ignore file, and takes a file
// that was added by force for ignored.
package ignore

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFile = 1 << 20

// Rules are the rules in force in one folder. They never change, so a walk can
// hand them to each subfolder. The zero value ignores nothing.
type Rules struct {
	dir   string  // with slashes, ending in one
	lists []*list // weakest first
}

// Above returns the rules that the folders above dir set for it: up to the top
// of its repository or, if it is in none, of the workspace. dir is a real,
// absolute path. A walk starts with Above(dir, workspace).Enter(dir, names).
func Above(dir, workspace string) Rules {
	workspace, _ = filepath.EvalSymlinks(workspace)
	var above []string
	inWorkspace := 0
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			break
		}
		if dir == workspace {
			inWorkspace = len(above)
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			above = above[:inWorkspace]
			break
		}
		above, dir = append(above, parent), parent
	}
	rules := Rules{}.with(dir, ".git/info/exclude")
	for _, folder := range slices.Backward(above) {
		rules = rules.with(folder, ".gitignore")
	}
	return rules
}

// Enter takes the rules of dir's parent and returns those of dir. names lists
// what is in dir, which spares a look for files that are not there.
func (r Rules) Enter(dir string, names []string) Rules {
	if slices.Contains(names, ".git") {
		r = Rules{}.with(dir, ".git/info/exclude") // a repository answers only to itself
	}
	if slices.Contains(names, ".gitignore") {
		r = r.with(dir, ".gitignore")
	}
	r.dir = slashed(dir)
	return r
}

// Ignore reports whether git ignores name in the folder last entered, given
// that it does not ignore that folder.
func (r Rules) Ignore(name string, isDir bool) bool {
	for _, l := range slices.Backward(r.lists) {
		if p := l.lastMatch(strings.TrimPrefix(r.dir, l.base), name, isDir); p != nil {
			return !p.negated
		}
	}
	return false
}

// with adds the rules in a file of dir. Like git, it follows no link to one.
func (r Rules) with(dir, file string) Rules {
	file = filepath.Join(dir, file)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > maxFile {
		return r
	}
	data, _ := os.ReadFile(file)
	data, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), data) // PowerShell's ">" writes UTF-16
	if l := parseList(slashed(dir), string(data)); len(l.patterns) > 0 {
		r.lists = append(slices.Clip(r.lists), l)
	}
	return r
}

func slashed(dir string) string { return strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/" }
