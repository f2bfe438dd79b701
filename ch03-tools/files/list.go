package files

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/internal/plain"
)

type listArgs struct {
	Path string `json:"path,omitempty" jsonschema:"default: the workspace"`
}

func (w *workspace) listTool() tool.Tool {
	return tool.New(tool.Func[listArgs]{
		Name:        "list_dir",
		Description: "List one folder. The names of folders end in a slash.",
		Parallel:    true,
		Effect:      func(a listArgs) tool.Effect { return tool.Effect{Reads: []string{cmp.Or(a.Path, ".")}} },
		Run:         w.list,
	})
}

func (w *workspace) list(ctx context.Context, a listArgs) (llm.Result, error) {
	t, err := w.open(ctx, a.Path)
	if err != nil {
		return llm.Result{}, err
	}
	defer t.Close()
	if info, err := t.stat(); err != nil {
		return llm.Result{}, err
	} else if !info.IsDir() {
		return llm.Result{}, fmt.Errorf("%s is a file; read_file shows what is in it", t.shown)
	}
	entries, err := fs.ReadDir(t.root.FS(), filepath.ToSlash(t.name))
	if err != nil {
		return llm.Result{}, explain(t.shown, err)
	}
	out := listing{limit: 1000}
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() {
			name += "/"
		} else if entry.Type()&fs.ModeSymlink != 0 {
			to, _ := t.root.Readlink(filepath.Join(t.name, name))
			name += " -> " + to
		}
		out.add(name)
	}
	return out.result("name", "The folder is empty.", "Find the rest with glob."), nil
}

// A listing collects lines for as long as they fit in a result.
type listing struct {
	limit int
	lines []string
	size  int
	full  bool
}

// add reports whether line had room.
func (l *listing) add(line string) bool {
	line = strings.ToValidUTF8(line, "\ufffd")
	l.size += len(line) + 1
	l.full = l.full || len(l.lines) == l.limit || l.size > pageSize
	if !l.full {
		l.lines = append(l.lines, line)
	}
	return !l.full
}

func (l *listing) result(noun, ifEmpty, ifFull string) llm.Result {
	text, summary := cmp.Or(strings.Join(l.lines, "\n"), ifEmpty), plain.Count(len(l.lines), noun)
	if l.full {
		text += fmt.Sprintf("\n[There are more than these %s. %s]", summary, ifFull)
		summary += " and more"
	}
	result := llm.Success(text)
	result.Display.Summary = summary
	return result
}
