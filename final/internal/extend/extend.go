// Package extend gathers what the user has added to Rung: hooks, plugins, MCP
// servers and language servers. It alone knows which files they come from.
package extend

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/final/internal/harness"
	"github.com/rung/rung/final/internal/jsonfile"
	"github.com/rung/rung/final/internal/mcp"
)

// A Set is the extensions of one workspace. Any number of conversations may share it.
type Set struct {
	MCP      *mcp.Pool
	Harness  *harness.Harness
	Warnings []string // lines for the user
}

// ErrSettings marks a mistake in the settings that only the wiring can notice.
var ErrSettings = errors.New("wrong setting")

// None returns a set that has nothing in it, and needs no closing.
func None(s *config.Settings) *Set {
	bare := *s
	bare.Disabled = []string{"lsp"}
	h, _, _ := harness.New(&bare, nil) // only a file can be wrong
	return &Set{MCP: mcp.Start(s, nil), Harness: h}
}

// Start reads the extensions' files, and starts the MCP servers in the
// background. Those in more come before any that the files name.
func Start(s *config.Settings, more ...mcp.Server) (*Set, error) {
	servers, warnings, err := Servers(s)
	if err != nil {
		return nil, err
	}
	servers = slices.DeleteFunc(servers, func(named mcp.Server) bool {
		return slices.ContainsFunc(more, func(given mcp.Server) bool { return given.Name == named.Name })
	})
	h, harnessWarnings, err := Harness(s)
	if err != nil {
		return nil, err
	}
	return &Set{MCP: mcp.Start(s, slices.Concat(more, servers)), Harness: h, Warnings: append(warnings, harnessWarnings...)}, nil
}

// Close ends every process that the extensions started.
func (x *Set) Close() error { return errors.Join(x.MCP.Close(), x.Harness.Close()) }

// Servers returns the MCP servers that the user and a trusted project name.
func Servers(s *config.Settings) (servers []mcp.Server, warnings []string, err error) {
	if slices.Contains(s.Disabled, "mcp") {
		return nil, nil, nil
	}
	files, err := read(s, ".mcp.json", "mcp.json")
	if err == nil {
		servers, warnings, err = mcp.Parse(files)
	}
	return servers, warnings, wrong(err)
}

// Harness returns the harness as the user and a trusted project have set it.
func Harness(s *config.Settings) (h *harness.Harness, warnings []string, err error) {
	files, err := read(s, ".rung/lsp.json", "lsp.json")
	if err == nil {
		h, warnings, err = harness.New(s, files)
	}
	return h, warnings, wrong(err)
}

// read returns the project's file as it was trusted, and then the user's.
func read(s *config.Settings, projects, users string) ([]jsonfile.File, error) {
	own, err := jsonfile.Read(filepath.Join(s.Folders.Settings, users))
	return []jsonfile.File{{Name: projects, Text: s.Project[projects]}, own}, err
}

func wrong(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrSettings, err)
}
