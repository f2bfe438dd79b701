package main

import (
	"context"
	"errors"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

// fallback returns a model that asks spare whenever first fails.
func fallback(first, spare llm.Model) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		reply, err := first.Reply(ctx, req)
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		event.Emit(ctx, event.Notice{Text: "Asking the spare model, because the first failed: " + err.Error()})
		reply, spareErr := spare.Reply(ctx, req)
		if spareErr != nil {
			return llm.Reply{}, errors.Join(err, spareErr)
		}
		return reply, nil
	})
}
