package files

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/internal/plain"
)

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
	s, err := newSearcher(a.Pattern, a.IgnoreCase)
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

	out, skipped := listing{limit: 200}, 0
	raw := bufio.NewReaderSize(nil, sniffSize)
	err = w.walk(ctx, t, func(file found) bool {
		if !included(file.rel) {
			return true
		}
		// A file that was asked for by name was declared, and so approved, by name.
		if file.dir != t.root && w.Hide != nil && w.Hide(filepath.Join(t.realPath(), file.rel)) {
			skipped++
			return true
		}
		f, err := openExactly(file.dir, file.name, os.O_RDONLY)
		if err != nil {
			skipped++
			return true
		}
		defer f.Close()
		raw.Reset(f)
		head, _ := raw.Peek(sniffSize)
		if enc := sniff(head); enc != binary {
			s.search(ctx, enc.reader(raw), func(line int, text string) bool {
				return out.add(fmt.Sprintf("%s:%d:%s", file.shown, line, text))
			})
		}
		return !out.full
	})
	result := out.result("line", "No matches.", "Narrow the pattern, the path or include.")
	if skipped > 0 {
		result.Parts = append(result.Parts, llm.Text("[Not searched: "+plain.Count(skipped, "secret or unreadable file")+".]"))
	}
	return result, err
}
