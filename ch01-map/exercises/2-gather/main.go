// Exercise 1.2 runs an agent whose calls are put together by your gather.
package main

import (
	"cmp"

	openai "github.com/sashabaranov/go-openai"

	"github.com/rung/rung/ch01-map/exercises/internal/mini"
)

// A Fragment is a piece of a call, as it arrives.
type Fragment struct {
	Block          int
	ID, Name, Args string
}

// A Call is whole. Its Args are a JSON text.
type Call struct{ ID, Name, Args string }

func main() {
	mini.Main(mini.Pieces{Gather: func(wire []openai.ToolCall) (calls []openai.ToolCall) {
		var fragments []Fragment
		for _, f := range wire {
			block := 2 + 3**cmp.Or(f.Index, new(0)) // as if there were text between the calls
			fragments = append(fragments, Fragment{block, f.ID, f.Function.Name, f.Function.Arguments})
		}
		for _, c := range gather(fragments) {
			calls = append(calls, openai.ToolCall{ID: c.ID, Type: "function", Function: openai.FunctionCall{Name: c.Name, Arguments: c.Args}})
		}
		return calls
	}})
}
