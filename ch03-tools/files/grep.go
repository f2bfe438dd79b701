package files

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/internal/plain"
)

const maxMatches = 200

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"a regular expression (RE2), matched within one line"`
	Path       string `json:"path,omitempty" jsonschema:"a file or a folder; default: the workspace"`
	Include    string `json:"include,omitempty" jsonschema:"search only files that match this glob, such as *.go"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
}

func (w *workspace) grepTool() tool.Tool {
	return tool.New(tool.Func[grepArgs]{
		Name:        "grep",
		Description: "Search inside files. Returns path:line:text. Skips binary files and what .gitignore names.",
		Parallel:    true,
		Effect:      func(a grepArgs) tool.Effect { return tool.Effect{Reads: []string{cmp.Or(a.Path, ".")}} },
		Run:         w.grep,
	})
}

func (w *workspace) grep(ctx context.Context, a grepArgs) (llm.Result, error) {
	newSearcher, err := searchers(a.Pattern, a.IgnoreCase)
	if err != nil {
		return llm.Result{}, fmt.Errorf(`"pattern" is not valid: %w. Put a backslash before ( [ { * + ? to match them as text`, err)
	}
	included, err := nameMatcher("include", cmp.Or(a.Include, "*"))
	if err != nil {
		return llm.Result{}, err
	}
	t, err := w.open(ctx, a.Path)
	if err != nil {
		return llm.Result{}, err
	}
	defer t.Close()

	out, skipped, start := listing{limit: maxMatches}, 0, t.realPath()
	crew := newCrew(ctx, newSearcher, &out)
	defer crew.dismiss()
	err = w.walk(ctx, t, func(file found) bool {
		if !included(file.rel) {
			return true
		}
		// A file that was asked for by name was declared, and so approved, by name.
		if !file.named && w.Hide != nil && w.Hide(filepath.Join(start, file.rel)) {
			skipped++
			return true
		}
		f, err := file.open()
		if err != nil {
			skipped++
			return true
		}
		crew.add(f, file.shown)
		return !out.full
	})
	crew.finish()
	result := out.result("line", "No matches.", "Narrow the pattern, the path or include.")
	if skipped > 0 {
		result.Parts = append(result.Parts, llm.Text("[Not searched: "+plain.Count(skipped, "secret or unreadable file")+".]"))
	}
	return result, cmp.Or(err, ctx.Err())
}
