package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// readText returns "" for a missing file, and hides the CRLF of a Windows checkout.
func readText(path string) string {
	data, _ := os.ReadFile(path)
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// filesIn lists the files below dir, apart from an exercise's answers.
func filesIn(dir string) (names []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == ".answers" {
			return fs.SkipDir
		}
		if entry.Type().IsRegular() && entry.Name() != ".DS_Store" {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func copyFiles(to, from string, names []string) error {
	for _, name := range names {
		data, err := os.ReadFile(filepath.Join(from, name))
		if err != nil {
			return err
		}
		if err := writeFile(filepath.Join(to, name), data); err != nil {
			return err
		}
	}
	return nil
}
