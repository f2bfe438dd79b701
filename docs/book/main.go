// Book builds the chapters, the manual and the workshop's slides as a site that
// needs no network, and checks its links. Run it from the repository's root,
// with mdbook 0.5 and mdbook-mermaid 0.17 on PATH:
//
//	go run ./docs/book
//
// Then open .book/site/index.html. The pages are those of contents.txt.
package main

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

var (
	//go:embed contents.txt
	contents string
	//go:embed assets
	assets embed.FS
)

func main() {
	if len(os.Args) > 1 {
		fmt.Fprintln(os.Stderr, "usage: go run ./docs/book")
		os.Exit(2)
	}
	// The dot keeps the staged copies from the go command and from docs/sync.
	const out = ".book"
	if err := build(out); err != nil {
		fmt.Fprintln(os.Stderr, "book:", err)
		os.Exit(1)
	}
	fmt.Println("Every link leads somewhere. Open", filepath.Join(out, "site", "index.html"))
}

func build(out string) error {
	if _, err := os.Stat("go.work"); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	for _, program := range []string{"mdbook", "mdbook-mermaid"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%s is not on PATH; docs/book/README.md says how to install it", program)
		}
	}
	b, err := newBook(os.DirFS("."), contents)
	if err != nil {
		return err
	}
	staged, err := b.stage()
	if err != nil {
		return err
	}
	if err := os.RemoveAll(out); err != nil {
		return err
	}
	if err := writeAll(filepath.Join(out, "src"), staged); err != nil {
		return err
	}
	if err := runMdbook(out); err != nil {
		return err
	}
	site := filepath.Join(out, "site")
	decks, err := b.decks(os.DirFS(site))
	if err != nil {
		return err
	}
	if err := writeAll(site, decks); err != nil {
		return err
	}
	return checkLinks(os.DirFS(site))
}

// runMdbook builds dir/site from dir/src.
func runMdbook(dir string) error {
	// Only the copy of mermaid.min.js is wanted from "install", so our own
	// book.toml replaces the one that it edits.
	if err := writeAll(dir, files{"book.toml": "[book]\n"}); err != nil {
		return err
	}
	if err := run("mdbook-mermaid", "install", dir); err != nil {
		return err
	}
	ours := files{}
	for _, name := range []string{"book.toml", "rung.css", "rung.js"} {
		data, err := fs.ReadFile(assets, "assets/"+name)
		if err != nil {
			return err
		}
		ours[name] = string(data)
	}
	if err := writeAll(dir, ours); err != nil {
		return err
	}
	return run("mdbook", "build", dir)
}

// run also fails on a warning, which is how mdBook reports text that it has
// taken for HTML and left off the page.
func run(program string, args ...string) error {
	output, err := exec.Command(program, args...).CombinedOutput()
	if err == nil && strings.Contains(string(output), " WARN ") {
		err = errors.New("there were warnings")
	}
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// files holds texts by their paths, which are parted by slashes.
type files map[string]string

func writeAll(dir string, texts files) error {
	for name, text := range texts {
		file := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(file, []byte(text), 0o666); err != nil {
			return err
		}
	}
	return nil
}
