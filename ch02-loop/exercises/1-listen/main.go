// Exercise 2.1 runs an agent that prints your tally after each turn.
package main

import (
	"context"
	"fmt"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/exercises/internal/stage"
	"github.com/rung/rung/ch02-loop/llm"
)

// A Tally is what a turn took.
type Tally struct {
	Tokens        int
	Calls, Failed int
	Text          string // all that the model said
}

type tallied struct{ agent.Runner }

func (r tallied) Run(ctx context.Context, prompt llm.Message) (llm.Message, error) {
	var t Tally
	reply, err := r.Runner.Run(listen(ctx, &t), prompt)
	event.Emit(ctx, event.Notice{Text: fmt.Sprintf("tokens: %d, calls: %d (%d failed), bytes of text: %d", t.Tokens, t.Calls, t.Failed, len(t.Text))})
	return reply, err
}

func main() {
	stage.Main(func(a *agent.Agent) agent.Runner { return tallied{a} })
}
