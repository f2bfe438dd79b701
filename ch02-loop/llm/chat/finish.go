package chat

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/internal/plain"
)

const (
	maxReply = 32 << 20
	maxCalls = 1000
)

// judgeFinish does not tell "stop" from "tool_calls": servers mix them up, and
// the calls speak for themselves.
func judgeFinish(reason string) (truncated bool, err error) {
	switch strings.ToLower(reason) {
	case "", "stop", "tool_calls", "function_call", "tool_use", "end_turn", "stop_sequence", "eos", "eos_token":
		return false, nil
	case "length", "max_tokens", "model_length":
		return true, nil
	case "content_filter", "safety", "sensitive", "refusal":
		return false, &llm.Error{Fault: llm.ErrFiltered}
	}
	return false, &llm.Error{Fault: llm.ErrBroken, Detail: "the provider's reason is " + plain.Line(reason, 60)}
}

func emptyReply(truncated bool) error {
	if truncated {
		return &llm.Error{Fault: llm.ErrEmpty, Detail: "the model reached its output limit before it began to answer"}
	}
	return &llm.Error{Fault: llm.ErrEmpty}
}

// finish returns a call that is fit to go back to the provider. Broken
// arguments are never mended: half a file would look like a whole one.
func (c *partialCall) finish(provider string, ids idSet, cutOff bool) llm.Call {
	call := llm.Call{ID: ids.claim(c.id), Name: c.name, Args: "{}"}
	if c.extra != nil {
		call.Opaque = opaque(provider, c.extra)
	}
	args := c.args.String()
	switch trimmed := strings.TrimSpace(args); {
	case c.name == "":
		call.Name, call.Fault = "unnamed", "the call names no tool."
	case strings.HasPrefix(trimmed, "{") && json.Valid([]byte(args)):
		call.Args = args
	case cutOff:
		call.Fault = "your reply reached its length limit in the middle of this call. Do it in smaller calls."
	case trimmed != "" && trimmed != "null":
		call.Fault = fmt.Sprintf("the arguments are not one whole JSON object. They end with: %s\nSend the call again, in smaller parts if it is long.",
			plain.Tail(trimmed, 200))
	}
	return call
}

type idSet map[string]bool

func usedIDs(history []llm.Message) idSet {
	ids := idSet{}
	for _, m := range history {
		for _, call := range m.Calls() {
			ids[call.ID] = true
		}
	}
	return ids
}

// claim keeps a good id, which other fields may refer to, and replaces a
// missing or repeated one.
func (ids idSet) claim(id string) string {
	for id == "" || ids[id] {
		id = shortID(fmt.Sprint(len(ids), id))
	}
	ids[id] = true
	return id
}

// shortID returns nine letters and digits, the one form that Mistral accepts.
func shortID(seed string) string {
	sum := sha256.Sum256([]byte(seed))
	return base32.StdEncoding.EncodeToString(sum[:])[:9]
}

// opaque stores data in the form that JSON gives it, so that a saved session
// sends the same bytes as a live one.
func opaque(provider string, data any) llm.Opaque {
	encoded, _ := json.Marshal(data) // it was decoded from JSON
	return llm.Opaque{Provider: provider, Data: encoded}
}
