package main

import "github.com/rung/rung/ch02-loop/llm"

// Repair returns history in a form that a provider accepts. It does not modify history.
func Repair(history []llm.Message) []llm.Message {
	// TODO: answer the calls that have no result, and leave out the results that have no call.
	return history
}
