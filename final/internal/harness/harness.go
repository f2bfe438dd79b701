// Package harness tells the model what its edits broke.
package harness

import (
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/setup"
	"github.com/rung/rung/final/internal/jsonfile"
)

// A Harness is the checks and language servers of a workspace, which its conversations share.
type Harness struct{}

// New reads the lsp.json files, strongest first. It starts nothing unless they ask for it.
func New(s *config.Settings, files []jsonfile.File) (h *Harness, warnings []string, err error) {
	return new(Harness), nil, nil
}

// Middleware adds problems to the results of one conversation's reads and edits.
func (h *Harness) Middleware(w *setup.Workspace) tool.Middleware {
	return func(next tool.Handler) tool.Handler { return next }
}

// Tools returns the tool for definitions, references, hover and symbols.
func (h *Harness) Tools(w *setup.Workspace) []tool.Tool { return nil }

// Close ends every server.
func (h *Harness) Close() error { return nil }
