package main

import "github.com/rung/rung/ch02-loop/llm"

// Size returns the room that messages take: the bytes of their text, arguments
// and results, and ten more for each message.
func Size(messages ...llm.Message) int {
	size := 0
	for _, m := range messages {
		size += 10 + len(m.Text())
		for _, call := range m.Calls() {
			size += len(call.Args)
		}
		if result, ok := m.Result(); ok {
			size += len(result.Parts.Text())
		}
	}
	return size
}

// Gap returns the note that stands for the messages that were left out.
func Gap() llm.Message {
	return llm.Message{Role: llm.Note, Parts: llm.Parts{llm.Text("Older messages were left out.")}}
}
