// Package conversation puts the chapters' layers around the loop. It is the one
// place that knows their order; front ends see a Runner and its events.
package conversation

import (
	"errors"
	"fmt"
	"io"
	"slices"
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
	"github.com/rung/rung/ch06-testing/rig"
)

// toolTimeout is for tools that declare none of their own.
const toolTimeout = 2 * time.Minute

// Config is what a conversation is made from.
type Config struct {
	Settings *config.Settings
	Log      *session.Session // the caller closes it
	Rig      *rig.Rig
	Ask      permit.Prompt // nil if nobody can be asked
	Private  []string      // folders to keep from the agent, besides Rung's own
	Without  []string      // tools to leave out
}

// A Conversation takes turns, one at a time, until it is closed.
type Conversation struct {
	agent.Runner
	workspace, keeper io.Closer
}

// New wires a conversation. It starts nothing and contacts nothing.
func New(c Config) (*Conversation, error) {
	s := c.Settings
	model, err := setup.Model(s, c.Rig.Transport)
	if err != nil {
		return nil, err
	}
	model = c.Rig.Telemetry.Model(model, s.Provider.Name, s.Provider.Model)
	model = retry.Wrap(model)
	model = budget.Charge(model, setup.Price(s))
	model = persist.Record(model, c.Log, s)
	model = compact.Wrap(model, c.Log, compact.Config{Window: s.Provider.ContextWindow})

	workspace := setup.Confine(s, c.Ask, c.Private...)
	offered, err := without(workspace.Tools, c.Without)
	if err != nil {
		return nil, errors.Join(err, workspace.Close())
	}
	keeper := persist.Watch(s, c.Log, workspace.Guard.ReadOnly)
	var tools agent.Tools = tool.NewSet(offered,
		setup.RedactResults(s), workspace.Guard.Middleware, keeper.Middleware, tool.Timeout(toolTimeout), tool.Cap)
	tools = c.Rig.Telemetry.Tools(tools)

	var runner agent.Runner = &agent.Agent{System: c.Log.System(), Model: model, Tools: tools, History: c.Log, Pending: budget.Repeats}
	runner = budget.Limit(runner, setup.Limits(s))
	runner = c.Rig.Runner(runner, c.Log.ID())
	runner = setup.RedactPrompts(runner, s)
	return &Conversation{runner, workspace, keeper}, nil
}

func without(tools []tool.Tool, names []string) ([]tool.Tool, error) {
	for _, name := range names {
		at := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Spec.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("there is no tool %q to leave out", name)
		}
		tools = slices.Delete(slices.Clone(tools), at, at+1)
	}
	return tools, nil
}

// Close ends every process that the conversation started.
func (c *Conversation) Close() error { return errors.Join(c.workspace.Close(), c.keeper.Close()) }
