package main

import (
	"fmt"
	"slices"

	"github.com/rung/rung/ch02-loop/llm"
)

// Fit returns as much of history as fits in room. It does not modify history.
func Fit(history []llm.Message, room int) ([]llm.Message, error) {
	if Size(history...) <= room {
		return history, nil
	}
	task := 0
	for i, m := range history {
		if m.Role == llm.User {
			task = i
		}
	}
	for cut, m := range history {
		if m.Role == llm.Tool {
			continue // its call would be on the other side
		}
		front := []llm.Message{Gap()}
		if task < cut {
			front = []llm.Message{history[task], Gap()}
		}
		if Size(front...)+Size(history[cut:]...) <= room {
			return slices.Concat(front, history[cut:]), nil
		}
	}
	return nil, fmt.Errorf("%w: the task and the newest round need more than %d bytes", llm.ErrOverflow, room)
}
