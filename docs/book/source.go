package main

import (
	"bytes"
	"errors"
	"html/template"
	"io/fs"
	"path"
	"strings"
	"unicode/utf8"
)

var errNotText = errors.New("it is not text, so the site cannot show it")

// A sourcePage shows a file's text, or a folder's entries. It is not one of
// mdBook's pages, so that it stays out of the contents, the search and the print.
type sourcePage struct {
	Root, Path, Language, Text string
	Lines                      []int
	Entries                    []entry
}

type entry struct{ Name, Link string }

// source stages a page for a file or a folder, and returns its name.
func (b *book) source(target string) (string, error) {
	// mdBook takes any link with ".md" in it for one to a page of its own.
	name := "source/" + strings.ReplaceAll(target, ".md", "_md") + ".html"
	if _, ok := b.staged[name]; ok {
		return name, nil
	}
	info, err := fs.Stat(b.repo, target)
	if err != nil {
		return "", err
	}
	page := sourcePage{Root: toRoot(name), Path: target}
	if info.IsDir() {
		err = b.listFolder(&page)
	} else {
		err = b.readFile(&page)
	}
	if err == nil {
		b.staged[name], err = fill("source.html", page)
	}
	return name, err
}

func (b *book) readFile(page *sourcePage) error {
	data, err := fs.ReadFile(b.repo, page.Path)
	if err != nil {
		return err
	}
	if !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return errNotText
	}
	page.Text = string(data)
	page.Language = map[string]string{".go": "go", ".toml": "ini", ".json": "json", ".sh": "bash"}[path.Ext(page.Path)]
	for range strings.Lines(page.Text) {
		page.Lines = append(page.Lines, len(page.Lines)+1)
	}
	return nil
}

func (b *book) listFolder(page *sourcePage) error {
	entries, err := fs.ReadDir(b.repo, page.Path)
	if err != nil {
		return err
	}
	for _, e := range entries {
		name := e.Name()
		if name[0] == '.' || e.Type()&fs.ModeSymlink != 0 { // a .env, or an exercise's answers
			continue
		}
		link, err := b.source(path.Join(page.Path, name))
		if errors.Is(err, errNotText) {
			continue
		} else if err != nil {
			return err
		}
		if e.IsDir() {
			name += "/"
		}
		page.Entries = append(page.Entries, entry{name, page.Root + link})
	}
	return nil
}

// fill executes one of the templates in assets.
func fill(name string, data any) (string, error) {
	t, err := template.ParseFS(assets, "assets/"+name)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = t.Execute(&out, data)
	return out.String(), err
}
