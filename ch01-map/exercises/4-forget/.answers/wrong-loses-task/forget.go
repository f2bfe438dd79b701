// Wrong: in a long turn it drops the message that says what the turn is for.

package main

import openai "github.com/sashabaranov/go-openai"

// forget returns the part of history to send: at most limit messages, if it can.
func forget(history []openai.ChatCompletionMessage, limit int) []openai.ChatCompletionMessage {
	task := len(history) - 1
	for history[task].Role != "user" {
		task--
	}
	kept := []openai.ChatCompletionMessage{history[0]} // a new slice, so that append cannot write into history
	excess := len(history) - limit
	for start := 1; start < len(history); {
		end := start + 1
		for end < len(history) && history[end].Role == "tool" {
			end++ // a result belongs to the unit before it
		}
		if excess <= 0 || end == len(history) {
			kept = append(kept, history[start:end]...)
		} else {
			excess -= end - start
		}
		start = end
	}
	return kept
}
