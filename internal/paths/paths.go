// Package paths says how a file's path stands to a folder's. Only [Resolved] looks at the disk.
package paths

import "path/filepath"

// Under returns the way from dir down to path, with slashes, if path is dir or lies in it.
func Under(dir, path string) (rel string, ok bool) {
	rel, err := filepath.Rel(dir, path)
	if err != nil || !filepath.IsLocal(rel) {
		return "", false
	}
	return filepath.ToSlash(rel), true
}

// Holds reports whether path is dir or lies in it.
func Holds(dir, path string) bool {
	_, ok := Under(dir, path)
	return ok
}

// Short returns path as seen from dir, or as it is if it lies elsewhere.
func Short(dir, path string) string {
	if rel, ok := Under(dir, path); ok {
		return rel
	}
	return path
}

// Resolved returns path with its links followed, or as it is if they lead nowhere.
func Resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
