// Wrong: it takes a link to nothing for a new file, though a write would follow it out.

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/rung/rung/ch03-tools/files"
)

// inside returns nil if path really leads to root, or to somewhere in it.
func inside(root, path string) error {
	realRoot, err := filepath.EvalSymlinks(root)
	if err != nil {
		return fmt.Errorf("cannot find the workspace, to judge %s: %w", path, err)
	}
	place, err := filepath.EvalSymlinks(existingPart(files.Abs(root, path)))
	if err != nil {
		return fmt.Errorf("cannot tell where %s leads: %w", path, err)
	}
	if rel, err := filepath.Rel(realRoot, place); err != nil || !filepath.IsLocal(rel) {
		return fmt.Errorf("%s leads outside the workspace", path)
	}
	return nil
}

// existingPart drops the names at the end of path that are not there yet.
func existingPart(path string) string {
	for {
		_, err := os.Stat(path)
		parent := filepath.Dir(path)
		if !errors.Is(err, fs.ErrNotExist) || parent == path {
			return path
		}
		path = parent
	}
}
