package main

import (
	"os"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tree(texts files) fstest.MapFS {
	fsys := fstest.MapFS{}
	for name, text := range texts {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return fsys
}

func stagePage(t *testing.T, body string) (files, error) {
	t.Helper()
	b, err := newBook(tree(files{
		"README.md":     "# Home\n",
		"one/README.md": "# One\n" + body,
		"one/form.md":   "Fill me in.",
		"one/map.svg":   "<svg/>",
		"one/pkg/a.go":  "if a < b {}\n",
		"one/pkg/.env":  "KEY=secret",
		"one/pkg/built": "\x00",
	}), "README.md\n- one/README.md\n")
	require.NoError(t, err)
	return b.stage()
}

func TestLinksAreStaged(t *testing.T) {
	for link, want := range map[string]string{
		"[a](../README.md#top)":      "[a](../index.md#top)",
		"[a](..)":                    "[a](../index.md)",
		"[`a`](pkg/a.go#L1)":         "[`a`](../source/one/pkg/a.go.html#L1)",
		"[a](form.md)":               "[a](../source/one/form_md.html)",
		"[a](pkg)":                   "[a](../source/one/pkg.html)",
		"![a](map.svg)":              "![a](../one/map.svg)",
		"[a](#here)":                 "[a](#here)",
		"[a](https://example.com/x)": "[a](https://example.com/x)",
		"`For[A](nil)`":              "`For[A](nil)`",
		"```go\nFor[A](nil)\n```":    "```go\nFor[A](nil)\n```",
	} {
		staged, err := stagePage(t, link)
		require.NoError(t, err, link)
		assert.Equal(t, "# One\n"+want, staged["one/index.md"])
	}
}

func TestAFolderShowsOnlyVisibleText(t *testing.T) {
	staged, err := stagePage(t, "[a](pkg)")
	require.NoError(t, err)
	assert.Contains(t, staged["source/one/pkg.html"], `href="../../source/one/pkg/a.go.html"`)
	assert.Contains(t, staged["source/one/pkg/a.go.html"], "if a &lt; b {}")
	assert.NotContains(t, staged, "source/one/pkg/.env.html")
	assert.NotContains(t, staged, "source/one/pkg/built.html")
}

func TestABadLinkIsNamed(t *testing.T) {
	for _, target := range []string{"gone.go", "../../outside", "pkg/built"} {
		_, err := stagePage(t, "[a]("+target+")")
		assert.ErrorContains(t, err, "one/README.md: the link to "+target)
	}
}

func TestContents(t *testing.T) {
	repo := tree(files{"a.md": "# A\n", "b.md": "# B\n", "c.txt": "no title"})
	b, err := newBook(repo, "// note\n# Part\n- b.md\n  - *.md\n  - none/*.md\n")
	require.NoError(t, err)
	assert.Equal(t, "# Part\n- [B](b.md)\n  - [A](a.md)\n", b.summary)

	_, err = newBook(repo, "- gone.md\n")
	assert.ErrorContains(t, err, "there is no gone.md")
	_, err = newBook(repo, "- c.txt\n")
	assert.ErrorContains(t, err, "c.txt must start with")
}

func TestTheContentsNameRealPages(t *testing.T) {
	_, err := newBook(os.DirFS("../.."), contents)
	assert.NoError(t, err)
}

func TestADeckIsMadeFromTheBuiltPage(t *testing.T) {
	b, err := newBook(tree(files{"slides/1.md": "# First\n", "slides/README.md": "# Slides\n"}), "- slides/*.md\n")
	require.NoError(t, err)
	staged, err := b.stage()
	require.NoError(t, err)
	assert.Contains(t, staged["slides/1.md"], `href="1.deck.html"`)

	decks, err := b.decks(tree(files{"slides/1.html": "<nav>contents</nav><main><h1>First</h1></main>"}))
	require.NoError(t, err)
	require.Len(t, decks, 1)
	assert.Contains(t, decks["slides/1.deck.html"], "<main><h1>First</h1></main>")
	assert.NotContains(t, decks["slides/1.deck.html"], "<nav>")
}

func TestCheckLinks(t *testing.T) {
	for html, want := range map[string]string{
		`<a href="../b.html#%C3%A9">`:           "",
		`<a id="x" href="#x">`:                  "",
		`<a href="https://example.com">`:        "",
		`<code>&lt;a href="gone"&gt;</code>`:    "",
		`<a href="b.html">`:                     "in/a.html: b.html leads nowhere",
		`<a href="../b.html#gone">`:             "in/a.html: ../b.html#gone leads nowhere",
		`<script src="https://example.com/js">`: "in/a.html: https://example.com/js needs a network",
	} {
		err := checkLinks(tree(files{"in/a.html": html, "b.html": `<h2 id="é">`}))
		if want == "" {
			assert.NoError(t, err, html)
		} else {
			assert.EqualError(t, err, want)
		}
	}
}
