package chat

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch02-loop/llm/wire"
)

// An assembler turns chunks into one message, emitting text as it passes.
// However the server splits a reply, the message is the same.
type assembler struct {
	emit  func(event.Event)
	shown bool

	text      strings.Builder
	reasoning reasoning
	calls     []*partialCall
	finish    string
	usage     llm.Usage
	size      int
}

type partialCall struct {
	index    *int
	id, name string
	args     strings.Builder
	extra    json.RawMessage
}

func (a *assembler) add(c chunk) error {
	if c.Usage != nil {
		a.usage = c.Usage.counts()
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	a.finish = cmp.Or(choice.FinishReason, a.finish)
	d := cmp.Or(choice.Delta, choice.Message, new(delta))
	a.addReasoning(d)
	a.addText(d.Content.text + d.Refusal)
	for _, f := range d.ToolCalls {
		call := a.callFor(f)
		call.id, call.name = cmp.Or(call.id, f.ID), cmp.Or(call.name, f.Function.Name)
		call.args.WriteString(string(f.Function.Arguments))
		if present(f.ExtraContent) {
			call.extra = f.ExtraContent
		}
		a.size += len(f.Function.Arguments)
	}
	return wire.CheckSize(a.size, len(a.calls))
}

// callFor finds the call that a fragment continues, or starts one. The index
// should say which, but some servers send none and some always send 0.
func (a *assembler) callFor(f fragment) *partialCall {
	for _, call := range slices.Backward(a.calls) {
		sameIndex := f.Index == nil || call.index == nil || *f.Index == *call.index
		sameID := f.ID == "" || call.id == "" || f.ID == call.id
		if !sameIndex || !sameID {
			continue
		}
		if call.isFollowedBy(f) {
			break
		}
		return call
	}
	a.calls = append(a.calls, &partialCall{index: f.Index})
	return a.calls[len(a.calls)-1]
}

// isFollowedBy tells two calls apart when neither index nor id does.
func (c *partialCall) isFollowedBy(f fragment) bool {
	name := f.Function.Name
	if name == "" || c.name == "" {
		return false
	}
	opens := strings.HasPrefix(strings.TrimSpace(string(f.Function.Arguments)), "{")
	return name != c.name || opens && json.Valid([]byte(c.args.String()))
}

// reply returns the message, once the stream has ended. Only now can a call be trusted to be whole.
func (a *assembler) reply(client *wire.Client, history []llm.Message) (llm.Reply, error) {
	a.flushText()
	parts := append(a.reasoning.parts(client), llm.Text(a.text.String()))
	for _, c := range a.calls {
		call := llm.Call{ID: c.id, Name: c.name, Args: c.args.String()}
		if c.extra != nil {
			call.Opaque = client.Seal(c.extra)
		}
		parts = append(parts, call)
	}
	return wire.Finish(history, parts, a.finish, a.usage)
}
