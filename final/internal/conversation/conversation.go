// Package conversation puts the chapters' layers around the loop. It is the one
// place that knows their order; front ends see a Runner and its events.
package conversation

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/budget"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/ch04-safety/retry"
	"github.com/rung/rung/ch04-safety/setup"
	"github.com/rung/rung/ch05-persistence/compact"
	"github.com/rung/rung/ch05-persistence/persist"
	"github.com/rung/rung/ch05-persistence/session"
)

// toolTimeout is for tools that declare none of their own.
const toolTimeout = 2 * time.Minute

// Config is what a conversation is made from.
type Config struct {
	Settings  *config.Settings
	Log       *session.Session // the caller closes it
	Transport http.RoundTripper
	Ask       permit.Prompt // nil if nobody can be asked
	Private   []string      // folders to keep from the agent, besides Rung's own
}

// A Conversation takes turns, one at a time, until it is closed.
type Conversation struct {
	agent.Runner
	workspace, keeper io.Closer
}

// New wires a conversation. It starts nothing and contacts nothing.
func New(c Config) (*Conversation, error) {
	s := c.Settings
	model, err := setup.Model(s, c.Transport)
	if err != nil {
		return nil, err
	}
	model = retry.Wrap(model)
	model = budget.Charge(model, setup.Price(s))
	model = persist.Record(model, c.Log, s)
	model = compact.Wrap(model, c.Log, compact.Config{Window: s.Provider.ContextWindow})

	workspace := setup.Confine(s, c.Ask, c.Private...)
	keeper := persist.Watch(s, c.Log, workspace.Guard.ReadOnly)
	tools := tool.NewSet(workspace.Tools,
		setup.RedactResults(s), workspace.Guard.Middleware, keeper.Middleware, tool.Timeout(toolTimeout), tool.Cap)

	var runner agent.Runner = &agent.Agent{System: c.Log.System(), Model: model, Tools: tools, History: c.Log, Pending: budget.Repeats}
	runner = budget.Limit(runner, setup.Limits(s))
	runner = setup.RedactPrompts(runner, s)
	return &Conversation{runner, workspace, keeper}, nil
}

// Close ends every process that the conversation started.
func (c *Conversation) Close() error { return errors.Join(c.workspace.Close(), c.keeper.Close()) }
