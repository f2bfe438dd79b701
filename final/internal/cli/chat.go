package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/ch04-safety/setup"
	"github.com/rung/rung/ch05-persistence/persist"
	"github.com/rung/rung/ch05-persistence/session"
	"github.com/rung/rung/ch06-testing/rig"
	"github.com/rung/rung/final/internal/conversation"
	"github.com/rung/rung/internal/lesson"
)

// chat is rung with no command: the agent.
type chat struct {
	*invocation
	prompt, resume string
	latest, trace  bool
	instruments    rig.Options
}

func (v *invocation) chatCommand() *cobra.Command {
	c := &chat{invocation: v}
	cmd := &cobra.Command{
		Use:   "rung",
		Short: "A coding agent",
		Long: "Rung is a coding agent. It reads, edits and runs code in the current folder.\n" +
			"With no key set up, an offline practice model answers.",
		Example: `  rung
  rung -p "why does the build fail?"
  git diff | rung -p "review this"
  rung --continue --mode edit --allow "run_command(go test *)"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("resume") && c.resume == "" {
				return usage(errors.New("--resume needs an id; rung sessions list shows them"))
			}
			if cmd.Flags().Changed("prompt") {
				return c.headless(cmd.Context())
			}
			return c.interactive(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&c.prompt, "prompt", "p", "", "take one turn on this `text` and any piped input, and print the answer")
	flags.BoolVarP(&c.latest, "continue", "c", false, "go on with this folder's latest session")
	flags.StringVarP(&c.resume, "resume", "r", "", "go on with the session that has this `id`")
	flags.BoolVar(&c.trace, "trace", false, "number each step, and show the raw requests and streams")
	o := &c.instruments
	texts := map[string]*string{"record": &o.Record, "replay": &o.Replay, "faults": &o.Faults, "log": &o.Log, "log-level": &o.LogLevel}
	for _, f := range lesson.InstrumentFlags() {
		if f.Switch {
			flags.BoolVar(&o.Waterfall, f.Name, false, f.Usage)
		} else {
			flags.StringVar(texts[f.Name], f.Name, "", f.Usage)
		}
	}
	// A recording starts from an empty history, or it could not be played back.
	cmd.MarkFlagsMutuallyExclusive("continue", "resume", "record", "replay")
	v.takeSettings(cmd)
	return cmd
}

func (c *chat) interactive(ctx context.Context) error {
	if c.json {
		return usage(errors.New("--json needs a prompt: add -p"))
	}
	user := console.New(c.In, c.Out)
	return c.converse(ctx, user, user.Ask, func(runner agent.Runner, log *session.Session, r *rig.Rig) error {
		if c.instruments.Replay != "" {
			return user.Run(ctx, r.Replay(runner), "the recorded prompts")
		}
		if log.LastID() > 0 {
			fmt.Fprintf(c.Err, "Resuming session %s. To read it: rung sessions show %[1]s\n", log.ID())
		}
		err := user.Run(ctx, runner, "")
		if log.LastID() > 0 {
			fmt.Fprintln(c.Err, "To go on later: rung --resume", log.ID())
		}
		return err
	})
}

// converse opens all that a conversation needs, hands it to a front end, and closes it again.
func (c *chat) converse(ctx context.Context, user *console.Console, ask permit.Prompt, front frontEnd) (err error) {
	atEnd := func(end func() error) { err = errors.Join(err, end()) }

	settings, err := setup.Load(ctx, c.instruments.Input(c.input()), ask)
	if err != nil {
		return usage(err)
	}
	instruments, err := rig.New(c.instruments, settings, c.Env, c.Err)
	if err != nil {
		return usage(err)
	}
	defer atEnd(instruments.Close)
	c.announce(settings)
	if c.trace {
		instruments.Transport = user.Trace(instruments.Transport, settings.Secrets()...)
	}

	system := conversation.SystemPrompt(conversation.Instructions, settings.Folders.Workspace, time.Now())
	log, end, err := persist.Begin(settings.Folders, c.resume, c.latest, system)
	if err != nil {
		return err
	}
	defer atEnd(end)
	talk, err := conversation.New(conversation.Config{Settings: settings, Log: log, Rig: instruments, Ask: ask})
	if err != nil {
		return usage(err)
	}
	defer atEnd(talk.Close)
	return front(talk, log, instruments)
}

type frontEnd func(agent.Runner, *session.Session, *rig.Rig) error
