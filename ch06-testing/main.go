// Chapter 6: chapter 5's agent, with instruments on it. "eval" as the first
// argument scores it instead; see eval.go.
package main

import (
	"context"
	"errors"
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
	"github.com/rung/rung/ch05-persistence/session"
	"github.com/rung/rung/ch06-testing/rig"
	"github.com/rung/rung/internal/lesson"
)

const system = "You are a coding agent. Use the tools to look at and change the user's folder. Be brief."

func main() {
	lesson.Chapter{
		Run: run, Demo: demo, Playground: practice.Playground, Settings: true, Limit: budget.ErrLimit,
		Flags:    append(lesson.SessionFlags(), lesson.InstrumentFlags()...),
		Commands: map[string]func(context.Context, lesson.Session, []string) error{"eval": score},
	}.Main()
}

func run(ctx context.Context, s lesson.Session) (err error) {
	user := console.New(s.In, s.Out)
	ask := permit.Prompt(user.Ask)
	if s.Prompt != "" {
		ask = nil // with -p there is nobody to ask
	}
	options := rig.Options{
		Record: s.Flags.Get("record"), Replay: s.Flags.Get("replay"), Faults: s.Flags.Get("faults"),
		Log: s.Flags.Get("log"), LogLevel: s.Flags.Get("log-level"), Waterfall: s.Flags.Has("waterfall"),
	}
	settings, err := setup.Load(ctx, options.Input(config.Input{Dir: s.LaunchDir, Env: s.Env, Flags: s.Settings}), ask)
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
	instruments, err := rig.New(options, settings, s.Env, s.Err)
	if err != nil {
		return lesson.Usage(err)
	}
	defer func() { err = errors.Join(err, instruments.Close()) }()
	s.Announce(setup.Notices(settings)...)
	if s.Trace {
		instruments.Transport = user.Trace(instruments.Transport, settings.Secrets()...)
	}

	log, end, err := persist.Begin(settings.Folders, s.Flags.Get("resume"), s.Flags.Has("continue"), system)
	if err != nil {
		return err
	}
	defer end() //nolint:errcheck // every message is stored already
	runner, stop, err := wire(settings, log, instruments, ask)
	if err != nil {
		return lesson.Usage(err)
	}
	defer stop() //nolint:errcheck // nothing more can be done about a process that will not end

	if options.Replay != "" && s.Prompt == "" {
		return user.Run(ctx, instruments.Replay(runner), "the recorded prompts")
	}
	return user.Run(ctx, runner, s.Prompt)
}

// wire is the whole course in one function. The person at the console and the eval get the same agent.
func wire(s *config.Settings, log *session.Session, r *rig.Rig, ask permit.Prompt, private ...string) (_ agent.Runner, stop func() error, _ error) {
	model, err := setup.Model(s, r.Transport)
	if err != nil {
		return nil, nil, err
	}
	model = retry.Wrap(r.Telemetry.Model(model, s.Provider.Name, s.Provider.Model))
	model = persist.Record(budget.Charge(model, setup.Price(s)), log, s)

	workspace := setup.Confine(s, setup.Options{Approver: ask.Approver(), Private: private})
	keeper := persist.Watch(s, log, workspace.Guard.ReadOnly)
	tools := tool.NewSet(workspace.Tools(),
		setup.RedactResults(s), workspace.Guard.Middleware, keeper.Middleware, tool.Timeout(2*time.Minute), tool.Cap)

	loop := &agent.Agent{
		System:  log.System(),
		Model:   compact.Wrap(model, log, compact.Config{Window: s.Provider.ContextWindow}),
		Tools:   r.Telemetry.Tools(tools),
		History: log,
		Pending: budget.Repeats,
	}
	runner := setup.RedactPrompts(r.Runner(budget.Limit(loop, setup.Limits(s)), log.ID()), s)
	return runner, func() error { return errors.Join(workspace.Close(), keeper.Close()) }, nil
}
