// Chapter 3: chapter 2's loop, with tools that can be trusted with real files.
package main

import (
	"context"
	"time"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch02-loop/llm/chat"
	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/shell"
	"github.com/rung/rung/ch03-tools/tool"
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

	processes := new(shell.Local)
	defer processes.Close()
	tools := append(files.Tools(files.Config{Dir: s.Dir}),
		shell.Tool(shell.Config{Dir: s.Dir, Env: s.CommandEnv(), Runner: processes}))

	return user.Run(ctx, &agent.Agent{
		System:  "You are a coding agent. Use the tools to look at and change the user's folder. Be brief.",
		Model:   model,
		Tools:   tool.NewSet(tools, tool.Confirm(user.Confirm), tool.Timeout(2*time.Minute), tool.Cap),
		History: new(agent.Memory),
	}, s.Prompt)
}
