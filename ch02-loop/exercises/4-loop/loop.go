package main

import (
	"context"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/llm"
)

// A Loop is an agent with a budget.
type Loop struct {
	System   string
	Model    llm.Model
	Tools    agent.Tools
	MaxCalls int           // how many calls one turn may run
	History  []llm.Message // oldest first
}

// Run takes one turn. However it ends, every call in the history has its result.
func (l *Loop) Run(ctx context.Context, prompt llm.Message) (llm.Message, error) {
	// TODO: make the sentence above true. main.go has ErrBudget.
	l.History = append(l.History, prompt)
	for {
		reply, err := l.Model.Reply(ctx, llm.Request{System: l.System, Messages: l.History, Tools: l.Tools.Specs()})
		if err != nil {
			return llm.Message{}, err
		}
		l.History = append(l.History, reply.Message)
		if len(reply.Message.Calls()) == 0 {
			return reply.Message, nil
		}
		for _, call := range reply.Message.Calls() {
			result, err := l.Tools.Call(ctx, call)
			if err != nil {
				return llm.Message{}, err
			}
			l.History = append(l.History, call.Answer(result))
		}
	}
}
