// Package tool turns Go functions into tools for a model, and runs their calls
// through one chain of middleware.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/rung/rung/ch02-loop/llm"
)

// A Tool is the untyped core that a [Set] runs. Most are made by [New].
type Tool struct {
	Spec llm.ToolSpec
	// Parallel says that calls may run beside those of other such tools.
	Parallel bool
	// Bind validates arguments and returns the call, ready to run.
	// It touches nothing, since nothing has been approved yet.
	Bind func(args string) (Action, error)
}

// An Action is a tool with its arguments filled in.
type Action struct {
	Effect Effect
	// Run does the work. An error is told to the model; it does not end the turn.
	Run func(context.Context) (llm.Result, error)
}

// An Effect declares what a call will touch. No tool checks permission itself:
// it declares, and middleware decides.
type Effect struct {
	// Reads and Writes are paths as the model gave them: absolute, or relative
	// to the workspace. A folder stands for all that is in it.
	Reads, Writes []string
	Command       string // a command line
	Shell         string // its language: "bash", "sh" or "powershell"
	Unconfined    bool   // the command asks to leave the sandbox
	Host          string // a host that will be contacted
	// Harmless says that the tool touches nothing. A tool that declares
	// no effect at all is taken to be capable of anything.
	Harmless bool

	Timeout time.Duration // zero leaves it to the [Timeout] middleware
	// Diff, if set, works out the change without making it.
	// Middleware reaches it through [Request.Preview].
	Diff func(context.Context) (string, error)
}

// ReadOnly reports whether the call is known to change and contact nothing.
func (e Effect) ReadOnly() bool {
	return (e.Harmless || len(e.Reads) > 0) && len(e.Writes) == 0 && e.Command == "" && e.Host == ""
}

// A Func defines a tool as a function over the struct A. A's json tags name the
// arguments, omitempty makes one optional, and its jsonschema tags describe them.
type Func[A any] struct {
	Name        string
	Description string
	Parallel    bool
	Effect      func(A) Effect
	Run         func(context.Context, A) (llm.Result, error)
}

// New derives the schema from A, so what the model is told and what is decoded
// cannot drift apart. It panics if A has no JSON schema, which is a bug in the
// program and not in its input.
func New[A any](f Func[A]) Tool {
	schema, err := jsonschema.For[A](nil)
	if err != nil || schema.Type != "object" {
		panic(fmt.Sprintf("tool %s: the arguments must be a struct of JSON types: %v", f.Name, err))
	}
	bind := func(raw string) (Action, error) {
		var args A
		if err := decode(raw, schema, &args); err != nil {
			return Action{}, err
		}
		action := Action{Run: func(ctx context.Context) (llm.Result, error) { return f.Run(ctx, args) }}
		if f.Effect != nil {
			action.Effect = f.Effect(args)
		}
		return action, nil
	}
	portable, _ := json.Marshal(simplified(schema)) // a derived schema always marshals
	return Tool{llm.ToolSpec{Name: f.Name, Description: f.Description, Schema: portable}, f.Parallel, bind}
}
