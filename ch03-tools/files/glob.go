package files

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
)

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"such as src/**/*.{ts,tsx}; with no slash, it matches names at any depth"`
	Path    string `json:"path,omitempty" jsonschema:"the folder to search; default: the workspace"`
}

func (w *workspace) globTool() tool.Tool {
	return tool.New(tool.Func[globArgs]{
		Name:        "glob",
		Description: "Find files by name. Skips what .gitignore names.",
		Parallel:    true,
		Effect: func(a globArgs) tool.Effect {
			dir, _ := a.split()
			return tool.Effect{Reads: []string{dir}}
		},
		Run: w.glob,
	})
}

// split moves the start of a pattern that leaves the folder into the folder,
// where it is declared like any other path.
func (a globArgs) split() (dir, pattern string) {
	pattern = filepath.ToSlash(a.Pattern)
	if filepath.IsAbs(a.Pattern) || strings.HasPrefix(pattern, "~/") {
		return doublestar.SplitPattern(pattern)
	}
	if strings.HasPrefix(pattern, "../") {
		dir, pattern = doublestar.SplitPattern(pattern)
	}
	return cmp.Or(filepath.Join(a.Path, dir), "."), pattern
}

func (w *workspace) glob(ctx context.Context, a globArgs) (llm.Result, error) {
	dir, pattern := a.split()
	matches, err := nameMatcher("pattern", pattern)
	if err != nil {
		return llm.Result{}, err
	}
	t, err := w.open(ctx, dir)
	if err != nil {
		return llm.Result{}, err
	}
	defer t.Close()

	out := listing{limit: 1000}
	err = w.walk(ctx, t, func(f found) bool { return !matches(f.rel) || out.add(f.shown) })
	return out.result("file", "No file matches.", "Narrow the pattern or the path."), err
}

func nameMatcher(field, pattern string) (func(rel string) bool, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob: a bracket or a brace is not closed", field)
	}
	if !strings.Contains(pattern, "/") {
		return func(rel string) bool { return doublestar.MatchUnvalidated(pattern, path.Base(rel)) }, nil
	}
	pattern = strings.TrimPrefix(pattern, "./")
	return func(rel string) bool { return doublestar.MatchUnvalidated(pattern, rel) }, nil
}
