// Chapter 4: chapter 3's agent, fit to be left alone in a real repository.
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
	"github.com/rung/rung/internal/lesson"
)

func main() {
	lesson.Chapter{Run: run, Demo: demo, Playground: practice.Playground, Settings: true, Limit: budget.ErrLimit}.Main()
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
	s.Announce(setup.Notices(settings)...)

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

	loop := &agent.Agent{
		System: "You are a coding agent. Use the tools to look at and change the user's folder. Be brief.",
		Model:  budget.Charge(retry.Wrap(model), setup.Price(settings)),
		Tools: tool.NewSet(workspace.Tools(),
			setup.RedactResults(settings), workspace.Guard.Middleware, tool.Timeout(2*time.Minute), tool.Cap),
		History: new(agent.Memory),
		Pending: budget.Repeats,
	}
	return user.Run(ctx, setup.RedactPrompts(budget.Limit(loop, setup.Limits(settings)), settings), s.Prompt)
}
