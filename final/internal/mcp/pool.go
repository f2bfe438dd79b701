// Package mcp connects to Model Context Protocol servers, and offers their tools and prompts as Rung's own.
package mcp

import (
	"context"

	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/final/internal/jsonfile"
	"github.com/rung/rung/final/plugin"
)

// A Server is an entry of mcpServers.
type Server struct {
	Name     string            `json:"-"`
	Type     string            `json:"type,omitempty"` // stdio, http or sse
	Command  string            `json:"command,omitempty"`
	Args     []string          `json:"args,omitempty"`
	Env      map[string]string `json:"env,omitempty"`
	URL      string            `json:"url,omitempty"`
	Headers  map[string]string `json:"headers,omitempty"`
	Disabled bool              `json:"disabled,omitempty"`
}

// Parse returns the servers that files name. The files come strongest first.
func Parse(files []jsonfile.File) (servers []Server, warnings []string, err error) {
	return nil, nil, nil
}

// A Pool is the servers of a workspace, which its conversations share.
type Pool struct{}

// Start starts the servers in the background. With none, it costs nothing.
func Start(s *config.Settings, servers []Server) *Pool { return new(Pool) }

// Wait is called before each turn. It waits for servers that are starting, and emits a notice for each that has failed.
func (p *Pool) Wait(ctx context.Context) {}

// Tools returns the tools of the named servers, or with nil of all, as they are now.
func (p *Pool) Tools(servers []string) []tool.Tool { return nil }

// Commands returns the servers' prompts as they are now.
func (p *Pool) Commands() []plugin.Command { return nil }

// Close ends every connection and process.
func (p *Pool) Close() error { return nil }
