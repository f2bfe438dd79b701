package main

import (
	"context"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

// listen returns a context whose events are added to tally.
func listen(ctx context.Context, tally *Tally) context.Context {
	settled := tally.Text // what a Discard goes back to
	return event.Listen(ctx, func(envelope event.Envelope) {
		switch e := envelope.Event.(type) {
		case llm.Usage:
			tally.Tokens += e.Input + e.Output
		case agent.ToolEnd:
			tally.Calls++
			if e.Result.Failed {
				tally.Failed++
			}
		case llm.TextDelta:
			tally.Text += e.Text
		case llm.Discard:
			tally.Text = settled
		case agent.Added:
			settled = tally.Text
		}
	})
}
