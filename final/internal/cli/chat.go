package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/ch04-safety/setup"
	"github.com/rung/rung/ch05-persistence/persist"
	"github.com/rung/rung/ch05-persistence/session"
	"github.com/rung/rung/final/internal/conversation"
)

// chat is rung with no command: the agent.
type chat struct {
	*invocation
	prompt, resume string
	latest, trace  bool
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
	cmd.MarkFlagsMutuallyExclusive("continue", "resume")
	v.takeSettings(cmd)
	return cmd
}

func (c *chat) interactive(ctx context.Context) error {
	if c.json {
		return usage(errors.New("--json needs a prompt: add -p"))
	}
	user := console.New(c.In, c.Out)
	return c.converse(ctx, user, user.Ask, func(runner agent.Runner, log *session.Session) error {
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
func (c *chat) converse(ctx context.Context, user *console.Console, ask permit.Prompt, front func(agent.Runner, *session.Session) error) (err error) {
	closing := func(closer io.Closer) { err = errors.Join(err, closer.Close()) }

	settings, err := setup.Load(ctx, c.input(), ask)
	if err != nil {
		return usage(err)
	}
	c.announce(settings)
	store, err := persist.Open(settings.Folders)
	if err != nil {
		return err
	}
	defer closing(store)
	workspace := settings.Folders.Workspace
	log := store.Create(workspace, conversation.SystemPrompt(workspace, time.Now()))
	if c.latest || c.resume != "" {
		if log, err = persist.Resume(store, workspace, c.resume); err != nil {
			return err
		}
	}
	defer closing(log)

	transport := setup.Transport(settings)
	if c.trace {
		transport = user.Trace(transport, settings.Secrets()...)
	}
	talk, err := conversation.New(conversation.Config{Settings: settings, Log: log, Transport: transport, Ask: ask})
	if err != nil {
		return usage(err)
	}
	defer closing(talk)
	return front(talk, log)
}
