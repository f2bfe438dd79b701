package lsp

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A Place is a point in a file. Its line and column count characters from 1.
type Place struct {
	Path         string // absolute
	Line, Column int
	Source       string // the text of that line, if the file is in the workspace
}

// A Problem is an error or a warning.
type Problem struct {
	Place
	Warning bool
	Message string
}

// An Edit is a change that has been made to a file. A new file was empty before.
type Edit struct{ Path, Before, After string }

// A Comparison is what one server makes of an edit. It has the edited file's
// problems, and those of each other file whose problems are not what they were.
type Comparison struct {
	Server        string
	Before, After []Problem
	Partial       bool  // there was time only for the edited file
	Err           error // why nothing is known
}

// Compare asks each of a file's servers about an edit. A server is shown the
// old text and then the new, so it need not have run before the edit was made.
func (m *Manager) Compare(ctx context.Context, e Edit) []Comparison {
	targets := m.targets(e.Path)
	all := make([]Comparison, len(targets))
	var wg sync.WaitGroup
	for i, t := range targets {
		wg.Go(func() {
			all[i].Err = m.use(ctx, t, func(ctx context.Context, c *client) (err error) {
				all[i], err = m.compare(ctx, c, e)
				return err
			})
			all[i].Server = t.server.Name
		})
	}
	wg.Wait()
	return all
}

func (m *Manager) compare(ctx context.Context, c *client, e Edit) (result Comparison, err error) {
	c.catchUp(e.Path)
	c.show(e.Path, e.Before)
	before, wholeBefore, err := c.diagnose(ctx, e.Path, m.config.Timeout/4)
	c.show(e.Path, e.After) // whatever has happened, the server is not left with the old text
	if c.wantsSaves {
		c.notify("textDocument/didSave", object{"textDocument": named(e.Path), "text": e.After})
	}
	if err != nil {
		return result, err
	}
	after, wholeAfter, err := c.diagnose(ctx, e.Path, m.config.Timeout/4)
	if err != nil {
		return result, err
	}
	result = Comparison{Before: problems(e.Path, e.Before, before), After: problems(e.Path, e.After, after), Partial: !wholeBefore || !wholeAfter}
	if result.Partial {
		c.remember(snapshot{e.Path: after[e.Path]})
		return result, nil
	}
	c.remember(after)
	either := maps.Clone(before)
	maps.Copy(either, after)
	for _, path := range slices.Sorted(maps.Keys(either)) {
		if path == e.Path || slices.Equal(before[path], after[path]) {
			continue
		}
		if text, err := ReadText(c.workspace, path); err == nil { // which it is not, outside the workspace
			result.Before = append(result.Before, problems(path, text, before)...)
			result.After = append(result.After, problems(path, text, after)...)
		}
	}
	return result, nil
}

func problems(path, text string, s snapshot) (all []Problem) {
	if len(s[path]) == 0 {
		return nil
	}
	lines := strings.Split(text, "\n")
	for _, d := range s[path] {
		all = append(all, Problem{placeIn(path, lines, d.Range.Start), d.Severity == severityWarning, d.Message})
	}
	return all
}

func placeIn(path string, lines []string, at position) Place {
	if at.Line < 0 || at.Line >= len(lines) {
		return Place{Path: path, Line: max(at.Line, 0) + 1, Column: max(at.Character, 0) + 1}
	}
	return Place{path, at.Line + 1, columnAt(lines[at.Line], at.Character), lines[at.Line]}
}

// Known returns the problems that servers have already reported in a file,
// unless the project has changed since. It waits for no server.
func (m *Manager) Known(path string) (all []Problem) {
	for _, t := range m.targets(path) {
		c := m.running(t)
		if c == nil {
			continue
		}
		if k := c.recall(); len(k.snapshot[path]) > 0 && maps.Equal(k.stamps, c.survey()) {
			if text, err := ReadText(c.workspace, path); err == nil {
				all = append(all, problems(path, text, k.snapshot)...)
			}
		}
	}
	return all
}

// Warm has a file's servers look at it in the background, so that its first
// edit is quick and is seen to break it. It installs and evicts nothing.
func (m *Manager) Warm(path string) { m.warm(path, speculative) }

func (m *Manager) warm(path string, why need) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, t := range m.targets(path) {
		t.need = why
		m.spawn(func() {
			// Whoever needs the server next hears of what went wrong.
			_ = m.use(m.ctx, t, func(ctx context.Context, c *client) error {
				text, err := ReadText(c.workspace, path)
				if err != nil {
					return err
				}
				c.catchUp(path)
				c.showAsOnDisk(path, text)
				if err = c.answer(ctx, path); err != nil {
					return err
				}
				rest, cancel := context.WithTimeout(ctx, m.config.Timeout/4)
				defer cancel()
				if !c.pulling() {
					err = c.awaitQuiet(rest)
				}
				c.remember(c.snapshot()) // some of the problems are better than none
				return err
			})
		})
	}
}

// Prewarm starts the named servers in the background, each on the first of
// its files, and keeps them until they have been used.
func (m *Manager) Prewarm(names []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, name := range names {
		m.spawn(func() {
			if found := Survey(m.config.Workspace, m.config.Workspace, m.server(name).Files.Match); len(found) > 0 {
				m.warm(slices.MinFunc(slices.Collect(maps.Keys(found)), shallower), standby)
			}
		})
	}
}

func shallower(a, b string) int {
	depth := func(path string) int { return strings.Count(filepath.ToSlash(path), "/") }
	return cmp.Or(cmp.Compare(depth(a), depth(b)), cmp.Compare(a, b))
}
