// Exercise 2.3 runs an agent whose calls are shredded, and then put together by your assemble.
package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/exercises/internal/stage"
	"github.com/rung/rung/ch02-loop/llm"
)

// A Fragment is a piece of a call. Any of its fields may be empty.
type Fragment struct{ ID, Name, Args string }

func main() {
	stage.Main(func(a *agent.Agent) agent.Runner {
		a.Model = gateway{a.Model}
		return a
	})
}

type gateway struct{ llm.Model }

func (g gateway) Reply(ctx context.Context, req llm.Request) (llm.Reply, error) {
	reply, err := g.Model.Reply(ctx, req)
	if err != nil {
		return reply, err
	}
	var used []string
	for _, m := range req.Messages {
		for _, call := range m.Calls() {
			used = append(used, call.ID)
		}
	}
	var starts, ends []Fragment
	for i, call := range reply.Message.Calls() {
		id, half := fmt.Sprint("call_", i), len(call.Args)/2
		starts = append(starts, Fragment{ID: id, Name: call.Name})
		ends = append(ends, Fragment{ID: id, Args: call.Args[:half]}, Fragment{Args: call.Args[half:]})
	}
	parts := slices.DeleteFunc(reply.Message.Parts, func(p llm.Part) bool { _, isCall := p.(llm.Call); return isCall })
	for _, call := range assemble(append(starts, ends...), used) {
		parts = append(parts, call)
	}
	reply.Message.Parts = parts
	return reply, nil
}
