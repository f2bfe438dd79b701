package files

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/rung/rung/internal/ignore"
)

// found is a regular file that a walk came across.
type found struct {
	dir   *os.Root // open only during the visit
	name  string   // inside dir
	rel   string   // from the folder being searched, with slashes
	shown string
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
			visit(found{t.root, t.name, filepath.Base(t.name), t.shown})
		}
		return nil
	}
	dir, err := t.root.OpenRoot(t.name)
	if err != nil {
		return explain(t.shown, err)
	}
	defer dir.Close()
	wk := walker{start: t.realPath(), shown: t.shown, visit: visit}
	wk.folder(ctx, dir, "", ignore.Above(t.realPath(), w.Dir))
	return ctx.Err()
}

type walker struct {
	start, shown string
	visit        func(found) bool
}

// folder reports whether to go on. One that cannot be read is passed over.
func (w *walker) folder(ctx context.Context, dir *os.Root, rel string, rules ignore.Rules) bool {
	entries, _ := fs.ReadDir(dir.FS(), ".")
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	rules = rules.Enter(filepath.Join(w.start, rel), names)
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case ctx.Err() != nil:
			return false
		case name == ".git" || rules.Ignore(name, entry.IsDir()):
		case entry.IsDir():
			if !w.subfolder(ctx, dir, name, path.Join(rel, name), rules) {
				return false
			}
		case entry.Type().IsRegular():
			if !w.visit(found{dir, name, path.Join(rel, name), path.Join(w.shown, rel, name)}) {
				return false
			}
		}
	}
	return true
}

func (w *walker) subfolder(ctx context.Context, parent *os.Root, name, rel string, rules ignore.Rules) bool {
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return true
	}
	defer dir.Close()
	return w.folder(ctx, dir, rel, rules)
}
