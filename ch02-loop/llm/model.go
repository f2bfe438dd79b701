// Package llm is the vocabulary of a conversation with a language model:
// messages, requests, events and errors. It knows no provider's wire format.
package llm

import (
	"context"
	"encoding/json"
)

// A Model continues a conversation.
type Model interface {
	// Reply blocks until the model has finished, emitting [TextDelta] and
	// [ReasoningDelta] events on the way. It returns a whole message that is
	// fit to be sent back, or an error and no message. It does not modify req.
	Reply(ctx context.Context, req Request) (Reply, error)
}

// ModelFunc lets a function be a Model.
type ModelFunc func(context.Context, Request) (Reply, error)

// Reply calls f.
func (f ModelFunc) Reply(ctx context.Context, req Request) (Reply, error) { return f(ctx, req) }

// A Request is all that a model knows: it remembers nothing between two of them.
type Request struct {
	System   string
	Messages []Message
	Tools    []ToolSpec
}

// A ToolSpec tells a model about a tool.
type ToolSpec struct {
	Name        string
	Description string
	Schema      json.RawMessage // the JSON Schema of the arguments
}

// A Reply is a model's message and what it took.
type Reply struct {
	Message   Message
	Usage     Usage // zero if the provider reported none
	Truncated bool  // the model ran into its limit on output
}
