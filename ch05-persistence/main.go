// Chapter 5: chapter 4's agent, with a history that lasts and turns that can be undone.
package main

import (
	"context"
	"time"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/budget"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/ch04-safety/retry"
	"github.com/rung/rung/ch04-safety/setup"
	"github.com/rung/rung/ch05-persistence/compact"
	"github.com/rung/rung/ch05-persistence/persist"
	"github.com/rung/rung/internal/lesson"
)

const system = "You are a coding agent. Use the tools to look at and change the user's folder. Be brief."

func main() {
	lesson.Chapter{Run: run, Demo: demo, Playground: practice.Playground, Settings: true, Limit: budget.ErrLimit, Flags: lesson.SessionFlags()}.Main()
}

func run(ctx context.Context, s lesson.Session) error {
	user := console.New(s.In, s.Out)
	ask := permit.Prompt(user.Ask)
	if s.Prompt != "" {
		ask = nil // with -p there is nobody to ask
	}
	settings, err := setup.Load(ctx, config.Input{Dir: s.LaunchDir, Env: s.Env, Flags: s.Settings}, ask)
	if err == nil {
		err = settings.KeepToChat() // final speaks two more APIs
	}
	if err != nil {
		return lesson.Usage(err)
	}
	settings.Folders.Workspace = s.Dir
	if s.Flags.Has("undo") {
		return persist.Undo(ctx, settings.Folders, s.Out)
	}
	s.Announce(setup.Notices(settings)...)

	log, end, err := persist.Begin(settings.Folders, s.Flags.Get("resume"), s.Flags.Has("continue"), system)
	if err != nil {
		return err
	}
	defer end() //nolint:errcheck // every message is stored already
	s.Announce("The session is " + log.ID() + ".")

	transport := setup.Transport()
	if s.Trace {
		transport = user.Trace(transport, settings.Secrets()...)
	}
	model, err := setup.Model(settings, transport)
	if err != nil {
		return lesson.Usage(err)
	}
	workspace := setup.Confine(settings, setup.Options{Approver: ask.Approver()})
	defer workspace.Close()
	keeper := persist.Watch(settings, log, workspace.Guard.ReadOnly)
	defer keeper.Close()

	model = persist.Record(budget.Charge(retry.Wrap(model), setup.Price(settings)), log, settings)
	loop := &agent.Agent{
		System: log.System(),
		Model:  compact.Wrap(model, log, compact.Config{Window: settings.Provider.ContextWindow}),
		Tools: tool.NewSet(workspace.Tools(),
			setup.RedactResults(settings), workspace.Guard.Middleware, keeper.Middleware, tool.Timeout(2*time.Minute), tool.Cap),
		History: log,
		Pending: budget.Repeats,
	}
	return user.Run(ctx, setup.RedactPrompts(budget.Limit(loop, setup.Limits(settings)), settings), s.Prompt)
}
