package main

import (
	"fmt"
	"html/template"
	"io/fs"
	"path"
	"strings"
)

func isDeck(page string) bool {
	return path.Base(path.Dir(page)) == "slides" && path.Base(page) != "README.md"
}

// deckName is beside the page itself, so that the page's links hold in it too.
func deckName(page string) string { return strings.TrimSuffix(page, ".md") + ".deck.html" }

// decks makes a page for a projector from the HTML that mdBook made of each
// page of slides. The script in deck.html starts a slide at each heading.
func (b *book) decks(site fs.FS) (files, error) {
	decks := files{}
	for _, page := range b.pages {
		if !isDeck(page) {
			continue
		}
		title, err := b.title(page)
		if err != nil {
			return nil, err
		}
		built, err := fs.ReadFile(site, strings.TrimSuffix(page, ".md")+".html")
		if err != nil {
			return nil, err
		}
		_, body, _ := strings.Cut(string(built), "<main>")
		body, _, ok := strings.Cut(body, "</main>")
		if !ok {
			return nil, fmt.Errorf("%s: this version of mdBook makes no <main> element; use 0.5", page)
		}
		decks[deckName(page)], err = fill("deck.html", map[string]any{"Root": toRoot(page), "Title": title, "Body": template.HTML(body)})
		if err != nil {
			return nil, err
		}
	}
	return decks, nil
}
