// Package jsonl writes a turn's events as one JSON object a line.
package jsonl

import (
	"encoding/json"
	"io"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch04-safety/retry"
)

type object = map[string]any

// A Writer keeps the first error that it meets, and writes nothing after it.
type Writer struct {
	encoder *json.Encoder
	err     error
}

// NewWriter returns a Writer on w.
func NewWriter(w io.Writer) *Writer {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return &Writer{encoder: encoder}
}

// Event writes an event.
func (w *Writer) Event(e event.Envelope) error {
	var line object
	switch ev := e.Event.(type) {
	case agent.Added:
		return w.err // the other events have said it all, and it holds providers' opaque data
	case agent.ToolStart:
		line = object{"name": ev.Call.Name, "args": json.RawMessage(ev.Call.Args)}
	case agent.ToolEnd:
		r := ev.Result
		line = object{"name": ev.Call.Name, "output": r.Parts.Text(), "failed": r.Failed, "elapsed_ms": ev.Elapsed.Milliseconds()}
		setIfAny(line, "summary", r.Display.Summary)
		setIfAny(line, "diff", r.Display.Diff)
	case retry.Waiting:
		line = object{"attempt": ev.Attempt, "of": ev.Of, "wait_ms": ev.Wait.Milliseconds(), "reason": ev.Reason}
	default:
		if fields, err := json.Marshal(ev); err != nil || json.Unmarshal(fields, &line) != nil {
			return w.err
		}
	}
	setIfAny(line, "call_id", e.Call)
	setIfAny(line, "parent_id", e.Parent)
	w.write(e.Event.Kind(), line)
	return w.err
}

// Done writes the last line of a turn that succeeded.
func (w *Writer) Done(text, sessionID string) error {
	w.write("done", object{"text": text, "session_id": sessionID})
	return w.err
}

// Error writes the last line of a run that failed. The session's id may be empty.
func (w *Writer) Error(err error, exitStatus int, sessionID string) {
	line := object{"message": err.Error(), "exit_status": exitStatus}
	setIfAny(line, "session_id", sessionID)
	w.write("error", line)
}

func (w *Writer) write(kind string, line object) {
	if line["type"] = kind; w.err == nil {
		w.err = w.encoder.Encode(line)
	}
}

func setIfAny(line object, name, value string) {
	if value != "" {
		line[name] = value
	}
}
