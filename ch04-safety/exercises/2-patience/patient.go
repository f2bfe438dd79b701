package main

import (
	"context"
	"fmt"
	"time"

	"github.com/rung/rung/ch02-loop/llm"
)

// patient sends a request again after each failure that may pass, for as long as patience lasts.
func patient(next llm.Model, patience time.Duration) llm.Model {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		// TODO: this has no patience at all.
		reply, err := next.Reply(ctx, req)
		if err != nil {
			return reply, fmt.Errorf("gave up, with %v to spare: %w", patience, err)
		}
		return reply, nil
	})
}
