package conversation

import (
	"context"
	"slices"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
)

// liveTools is an agent.Tools whose list may change between two steps, as an
// MCP server's does. A set is cheap, so each use makes one of the list as it is.
type liveTools func() *tool.Set

func (set liveTools) Specs() []llm.ToolSpec       { return set().Specs() }
func (set liveTools) Parallel(call llm.Call) bool { return set().Parallel(call) }

func (set liveTools) Call(ctx context.Context, call llm.Call) (llm.Result, error) {
	return set().Call(ctx, call)
}

// withServers puts the MCP servers' tools after an agent's own, and all behind chain.
func (c *Conversation) withServers(own []tool.Tool, chain []tool.Middleware) liveTools {
	return func() *tool.Set {
		var chosen []string
		if names := c.servers.Load(); names != nil {
			chosen = *names
		}
		return tool.NewSet(c.kit.enabled(slices.Concat(own, c.config.Extensions.MCP.Tools(chosen))), chain...)
	}
}

// UseServers offers the model only these MCP servers' tools from now on. Nil is all of them.
func (c *Conversation) UseServers(names []string) { c.servers.Store(&names) }

// Tools returns the tools that any agent has, behind the session's whole chain.
func (c *Conversation) Tools() agent.Tools { return c.current().workerTools() }
