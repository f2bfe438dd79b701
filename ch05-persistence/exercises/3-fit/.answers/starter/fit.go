package main

import "github.com/rung/rung/ch02-loop/llm"

// Fit returns as much of history as fits in room. It does not modify history.
func Fit(history []llm.Message, room int) ([]llm.Message, error) {
	// TODO: this is the way that the chapter warns of.
	for Size(history...) > room {
		history = history[1:]
	}
	if len(history) == 0 {
		return nil, llm.ErrOverflow
	}
	return history, nil
}
