package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch05-persistence/session"
	"github.com/rung/rung/ch06-testing/rig"
	"github.com/rung/rung/final/internal/jsonl"
	"github.com/rung/rung/internal/plain"
)

const maxPrompt = 16 << 20

// headless takes one turn with nobody to ask. Stdout gets only the answer, or
// only JSON; whatever is for a person goes to stderr.
func (c *chat) headless(ctx context.Context) error {
	progress, events := console.New(nil, c.Err), jsonl.NewWriter(c.Out)
	var answer llm.Message
	var sessionID string
	prompt, err := c.fullPrompt()
	if err == nil {
		err = c.converse(ctx, progress, nil, func(runner agent.Runner, log *session.Session, _ *rig.Rig) (err error) {
			ctx, stop := interruptible(ctx)
			defer stop()
			if c.json {
				ctx = event.Listen(ctx, events.Event)
			}
			if !c.json || c.trace {
				ctx = event.Listen(ctx, c.allButTheAnswer(progress))
			}
			answer, err = runner.Run(ctx, llm.Prompt(prompt))
			if log.LastID() > 0 {
				sessionID = log.ID()
			}
			if err != nil && ctx.Err() != nil {
				return ctx.Err()
			}
			return err
		})
	}
	switch text := strings.TrimSpace(answer.Text()); {
	case err != nil && c.json:
		events.Error(err, exitStatus(err), sessionID)
	case c.json:
		err = events.Done(text, sessionID)
	case err == nil && isTerminal(c.Out):
		_, err = fmt.Fprintln(c.Out, plain.Text(text))
	case err == nil:
		_, err = fmt.Fprintln(c.Out, text)
	}
	return err
}

// interruptible turns the signals that would end the process into a cancel, so
// that no child is left behind. A second one does end it.
func interruptible(ctx context.Context) (context.Context, func()) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

func (c *chat) allButTheAnswer(progress *console.Console) func(event.Envelope) {
	return func(e event.Envelope) {
		switch e.Event.(type) {
		case llm.TextDelta, llm.ReasoningDelta, llm.Discard:
			if !c.trace {
				return
			}
		}
		progress.Show(e)
	}
}

// fullPrompt adds piped input to the flag's text.
func (c *chat) fullPrompt() (string, error) {
	prompt := c.prompt
	if !isTerminal(c.In) {
		piped, err := io.ReadAll(io.LimitReader(c.In, maxPrompt+1))
		if err != nil && len(piped) > 0 { // with no input at all, stdin may simply be closed
			return "", fmt.Errorf("reading the piped input: %w", err)
		}
		prompt += "\n\n" + strings.ToValidUTF8(strings.TrimPrefix(string(piped), "\ufeff"), "\ufffd")
	}
	switch {
	case len(prompt) > maxPrompt:
		return "", usage(errors.New("the prompt is over the limit of 16 MiB; save it as a file, and name the file"))
	case strings.TrimSpace(prompt) == "":
		return "", usage(errors.New("the prompt is empty; give -p some text, or pipe some in"))
	}
	return strings.Trim(prompt, "\r\n"), nil
}
