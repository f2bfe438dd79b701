package main

import "context"

// listen returns a context whose events are added to tally. main.go has the type.
func listen(ctx context.Context, tally *Tally) context.Context {
	// TODO: use event.Listen. The packages are agent, event and llm, in
	// github.com/rung/rung/ch02-loop.
	return ctx
}
