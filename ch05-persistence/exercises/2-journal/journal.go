package main

import "github.com/rung/rung/ch02-loop/llm"

// A Journal is an agent.History that is kept in a file, one message a line.
type Journal struct {
	messages []llm.Message
}

// Open returns the journal at path, which it creates if there is none.
func Open(path string) (*Journal, error) {
	// TODO: read the messages that are there.
	_ = path
	return &Journal{}, nil
}

// Append stores m. If it fails, m is not in the history.
func (j *Journal) Append(m llm.Message) error {
	// TODO: write m to the file.
	j.messages = append(j.messages, m)
	return nil
}

// Messages returns the messages so far.
func (j *Journal) Messages() []llm.Message { return j.messages }

// Close lets go of the file.
func (j *Journal) Close() error { return nil }
