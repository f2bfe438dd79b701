package files

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/rung/rung/internal/ignore"
)

// found is a regular file that a walk came across.
type found struct {
	rel   string // from the folder being searched, with slashes
	shown string
	named bool                    // it is the target itself
	open  func() (*source, error) // works only during the visit
}

// A source is a regular file that is open for reading.
type source struct {
	io.ReadCloser
	size int64 // or 0 if it is not known
}

func openSource(root *os.Root, name string) (*source, error) {
	f, err := openExactly(root, name, os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	return &source{ReadCloser: f}, nil
}

// walk visits the files under t in name order, until visit returns false. It
// follows no links, and skips .git and whatever git would ignore. The target
// itself is never skipped: the model asked for it by name.
func (w *workspace) walk(ctx context.Context, t *target, visit func(found) bool) error {
	info, err := t.stat()
	if err != nil {
		return err
	}
	if !info.IsDir() {
		if info.Mode().IsRegular() {
			visit(found{filepath.Base(t.name), t.shown, true, func() (*source, error) { return openSource(t.root, t.name) }})
		}
		return nil
	}
	dir, err := openFolder(t.root, t.name)
	if err != nil {
		return explain(t.shown, err)
	}
	defer dir.close()
	wk := walker{start: t.realPath(), shown: asPrefix(t.shown), visit: visit}
	wk.folder(ctx, dir, "", ignore.Above(t.realPath(), w.Dir))
	return ctx.Err()
}

// asPrefix returns what goes before the names in dir.
func asPrefix(dir string) string { return strings.TrimSuffix(path.Join(dir, "x"), "x") }

type walker struct {
	start, shown string
	visit        func(found) bool
}

// folder reports whether to go on. One that cannot be read is passed over.
// rel is empty, or ends in a slash.
func (w *walker) folder(ctx context.Context, dir folder, rel string, rules ignore.Rules) bool {
	entries := dir.entries()
	rules = rules.Enter(filepath.Join(w.start, rel), namesOf(entries))
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case ctx.Err() != nil:
			return false
		case name == ".git" || rules.Ignore(name, entry.IsDir()):
		case entry.IsDir():
			if !w.subfolder(ctx, dir, name, rel+name+"/", rules) {
				return false
			}
		case entry.Type().IsRegular():
			shown := w.shown + rel + name
			if !w.visit(found{shown[len(w.shown):], shown, false, func() (*source, error) { return dir.file(name) }}) {
				return false
			}
		}
	}
	return true
}

func (w *walker) subfolder(ctx context.Context, parent folder, name, rel string, rules ignore.Rules) bool {
	dir, err := parent.folder(name)
	if err != nil {
		return true
	}
	defer dir.close()
	return w.folder(ctx, dir, rel, rules)
}

func namesOf(entries []fs.DirEntry) []string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
