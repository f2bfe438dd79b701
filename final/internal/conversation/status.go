package conversation

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/ch04-safety/setup"
	"github.com/rung/rung/ch05-persistence/checkpoint"
	"github.com/rung/rung/ch05-persistence/session"
	"github.com/rung/rung/final/internal/extend"
	"github.com/rung/rung/final/internal/front"
	"github.com/rung/rung/final/internal/jobs"
	"github.com/rung/rung/final/internal/memory"
	"github.com/rung/rung/final/internal/skills"
)

// A meter holds the figures that take work to find, since a status line asks at every frame.
type meter struct {
	of             *loop
	last, messages int

	used, window int
	cost         *float64
}

// Status returns what a status line shows.
func (c *Conversation) Status() front.Status {
	c.mu.Lock()
	defer c.mu.Unlock()
	l, s, m := c.loop, c.settings, &c.meter
	if last, n := l.log.LastID(), len(l.log.Messages()); m.of != l || m.last != last || m.messages != n {
		*m = meter{of: l, last: last, messages: n}
		if l.relay == nil {
			m.used, m.window = l.compactor.Measure(l.request())
		}
		if info, err := c.store.Info(l.log.ID()); err == nil {
			m.cost = info.Total.Cost
		} else if s.Provider.Price != nil {
			m.cost = new(0.0) // it has no message yet
		}
	}
	status := front.Status{
		Workspace: s.Folders.Workspace, Session: l.log.ID(), Provider: s.Provider.Name, Model: s.Provider.Model,
		Mode: c.kit.workspace.Guard.Mode(), Sandbox: c.kit.workspace.SandboxBackend(), Used: m.used, Window: m.window, Cost: m.cost,
	}
	if l.relay != nil {
		other := l.relay.state.Load()
		status.Model, status.Sandbox, status.Used, status.Window = cmp.Or(status.Model, other.Model), "", other.Used, other.Window
	}
	if status.Mode == permit.Full {
		status.Sandbox = "off"
	}
	return status
}

// Settings returns those in force.
func (c *Conversation) Settings() *config.Settings {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.settings
}

// Session returns the current session.
func (c *Conversation) Session() *session.Session { return c.current().log }

// Store returns all of the user's sessions.
func (c *Conversation) Store() *session.Store { return c.store }

// Keeper returns the current session's checkpoints.
func (c *Conversation) Keeper() *checkpoint.Keeper { return c.current().keeper }

// Workspace returns the guard and the sandbox.
func (c *Conversation) Workspace() *setup.Workspace { return c.kit.workspace }

// Extensions returns the hooks, plugins and servers.
func (c *Conversation) Extensions() *extend.Set { return c.config.Extensions }

// Jobs returns the background commands.
func (c *Conversation) Jobs() *jobs.Table { return c.kit.jobs }

// Skills returns the skills that were found at the start.
func (c *Conversation) Skills() *skills.Set { return c.kit.skills }

// Memory returns the instructions and notes as they are now, and the file of notes.
func (c *Conversation) Memory() (memory.Memory, memory.Notes) { return c.kit.memory(), c.kit.notes() }

// Notices returns the lines to show at the start, the last of which says who answers.
func (c *Conversation) Notices() []string {
	lines := slices.Concat(c.kit.memory().Warnings, c.kit.skills.Warnings, c.config.Extensions.Warnings, setup.Notices(c.Settings()))
	if r := c.current().relay; r != nil {
		lines[len(lines)-1] += " " + *r.told.Load()
		if slices.ContainsFunc(c.config.Extensions.Hooks.Describe(), func(hook string) bool { return strings.Contains(hook, "ToolUse") }) {
			lines = slices.Insert(lines, len(lines)-1, "Your hooks on tool calls do not run inside another agent.")
		}
	}
	return lines
}

// Transport returns the way to the providers.
func (c *Conversation) Transport() http.RoundTripper { return c.config.Rig.Transport }

// Request returns what would be sent to the model now.
func (c *Conversation) Request() llm.Request { return c.current().request() }

// Compact summarises the session now.
func (c *Conversation) Compact(ctx context.Context) error {
	l := c.current()
	if l.relay != nil {
		return fmt.Errorf("%s keeps its own context, and compacts it by itself", l.relay.settings.Backend)
	}
	return l.compactor.Compact(event.Listen(ctx, c.noticeCompaction), l.request())
}
