// Exercise 2.4 runs your loop in place of the chapter's.
package main

import (
	"context"
	"errors"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/exercises/internal/stage"
	"github.com/rung/rung/ch02-loop/llm"
)

// ErrBudget ends a turn in which the model wants more calls than it may have.
var ErrBudget = errors.New("this turn has used up its calls")

func main() {
	stage.Main(func(a *agent.Agent) agent.Runner {
		return &Loop{System: a.System, Model: a.Model, Tools: shown{a.Tools}, MaxCalls: 3}
	})
}

// shown tells the console about each call, so that your loop need not.
type shown struct{ agent.Tools }

func (s shown) Call(ctx context.Context, call llm.Call) (llm.Result, error) {
	event.Emit(ctx, agent.ToolStart{Call: call})
	result, err := s.Tools.Call(ctx, call)
	if err == nil {
		event.Emit(ctx, agent.Added{Message: call.Answer(result)}) // as it is about to be
	}
	return result, err
}
