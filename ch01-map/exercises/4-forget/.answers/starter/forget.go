package main

import openai "github.com/sashabaranov/go-openai"

// forget returns the part of history to send: at most limit messages, if it can.
func forget(history []openai.ChatCompletionMessage, limit int) []openai.ChatCompletionMessage {
	// TODO: this is the obvious way, and it is wrong in more ways than one.
	return history[max(0, len(history)-limit):]
}
