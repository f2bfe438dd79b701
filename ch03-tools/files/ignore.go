package files

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ignoreRules are lines of .gitignore files, weakest first.
type ignoreRules []ignoreRule

type ignoreRule struct {
	base        string // the folder that it applies under, ending in a slash
	pattern     string
	anchored    bool // it matches a path from base, not a name at any depth
	foldersOnly bool
	negated     bool
}

// ignore takes an absolute path with slashes, whose folder is not ignored.
func (rules ignoreRules) ignore(file string, isDir bool) bool {
	name := path.Base(file)
	for _, r := range slices.Backward(rules) {
		subject := name
		if r.anchored {
			subject = strings.TrimPrefix(file, r.base)
		}
		if (isDir || !r.foldersOnly) && doublestar.MatchUnvalidated(r.pattern, subject) {
			return !r.negated
		}
	}
	return false
}

// with adds the rules in a file of dir. Like git, it follows no link to one.
func (rules ignoreRules) with(dir, file string) ignoreRules {
	file = filepath.Join(dir, file)
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 1<<20 {
		return rules
	}
	data, _ := os.ReadFile(file)
	text, _, _ := decode(data) // PowerShell's ">" writes UTF-16
	rules = slices.Clip(rules)
	for line := range strings.Lines(toLF(text)) {
		if r, ok := parseIgnore(strings.TrimSuffix(line, "\n")); ok {
			r.base = strings.TrimSuffix(filepath.ToSlash(dir), "/") + "/"
			rules = append(rules, r)
		}
	}
	return rules
}

func parseIgnore(line string) (r ignoreRule, ok bool) {
	if trimmed := strings.TrimRight(line, " "); strings.HasSuffix(trimmed, `\`) && trimmed != line {
		line = trimmed + " "
	} else {
		line = trimmed
	}
	if line == "" || line[0] == '#' {
		return r, false
	}
	line, r.negated = strings.CutPrefix(line, "!")
	line, r.foldersOnly = strings.CutSuffix(line, "/")
	r.anchored = strings.Contains(line, "/")
	// git has no {a,b}, and its "dir/**" does not match dir itself.
	line = strings.ReplaceAll(strings.ReplaceAll(line, "{", `\{`), "}", `\}`)
	if strings.HasSuffix(line, "/**") {
		line += "/*"
	}
	r.pattern = strings.TrimPrefix(line, "/")
	return r, doublestar.ValidatePattern(r.pattern)
}

func repositoryRules(top string) ignoreRules { return ignoreRules{}.with(top, ".git/info/exclude") }

// inheritedRules returns the rules that the folders above dir set for it: up to
// the top of its repository or, if it is in none, of the workspace.
func inheritedRules(dir, workspace string) ignoreRules {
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
	rules := repositoryRules(dir)
	for _, folder := range slices.Backward(above) {
		rules = rules.with(folder, ".gitignore")
	}
	return rules
}
