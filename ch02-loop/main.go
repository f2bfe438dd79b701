// Chapter 2: the same agent as chapter 1's, taken apart at its three seams.
package main

import (
	"context"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch02-loop/llm/chat"
	"github.com/rung/rung/internal/lesson"
)

func main() {
	lesson.Chapter{Run: run, Demo: demo, Playground: practice.Playground}.Main()
}

func run(ctx context.Context, s lesson.Session) error {
	to, err := s.Connect(new(practice.Model))
	if err != nil {
		return err
	}
	user := console.New(s.In, s.Out)
	if s.Trace {
		to.Transport = user.Trace(to.Transport, to.APIKey)
	}
	model, err := chat.New(chat.Config{BaseURL: to.BaseURL, APIKey: to.APIKey, Model: to.Model, Transport: to.Transport})
	if err != nil {
		return err
	}
	return user.Run(ctx, &agent.Agent{
		System:  "You are a coding agent. Use the tools to look at and change the user's folder. Be brief.",
		Model:   model,
		Tools:   naiveTools{dir: s.Dir, env: s.CommandEnv(), confirm: user.Confirm},
		History: new(agent.Memory),
	}, s.Prompt)
}
