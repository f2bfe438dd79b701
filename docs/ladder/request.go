package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

type request struct {
	Messages []struct {
		Role       string
		Content    any
		ToolCallID string `json:"tool_call_id"`
		ToolCalls  []struct {
			ID       string
			Function struct{ Arguments string }
		} `json:"tool_calls"`
	}
	Tools      []toolSpec
	ToolChoice any `json:"tool_choice"`
	MaxTokens  int `json:"max_tokens"`
}

type toolSpec struct{ Function struct{ Name string } }

func (r request) hasTool(name string) bool {
	return slices.ContainsFunc(r.Tools, func(t toolSpec) bool { return t.Function.Name == name })
}

// check says why a hosted provider would refuse the history. It shares no
// code with the agents that it judges.
func (r request) check() error {
	if len(r.Messages) == 0 {
		return errors.New("there are no messages")
	}
	seen, open := map[string]bool{}, map[string]bool{}
	for i, m := range r.Messages {
		switch {
		case m.Role != "tool" && len(open) > 0:
			return fmt.Errorf("message %d comes before a call's result", i)
		case m.Role == "tool" && !open[m.ToolCallID]:
			return fmt.Errorf("message %d answers no call", i)
		case len(m.ToolCalls) == 0 && (m.Content == nil || m.Content == ""):
			return fmt.Errorf("message %d is empty", i)
		}
		delete(open, m.ToolCallID)
		for _, call := range m.ToolCalls {
			if call.ID == "" || seen[call.ID] {
				return fmt.Errorf("message %d has a call with no id of its own", i)
			}
			if !json.Valid([]byte(call.Function.Arguments)) {
				return fmt.Errorf("message %d has a call whose arguments are not JSON", i)
			}
			seen[call.ID], open[call.ID] = true, true
		}
	}
	if len(open) > 0 {
		return errors.New("a call has no result")
	}
	return nil
}
