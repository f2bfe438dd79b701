// Wrong: it skips the torn line but leaves it in the file, where the next message is joined to it.

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/rung/rung/ch02-loop/llm"
)

// A Journal is an agent.History that is kept in a file, one message a line.
type Journal struct {
	file     *os.File
	messages []llm.Message
	broken   error // a failed write may have left half a line, which nothing may follow
}

// Open returns the journal at path, which it creates if there is none.
func Open(path string) (*Journal, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	j := new(Journal)
	whole := bytes.LastIndexByte(data, '\n') + 1
	for line := range bytes.Lines(data[:whole]) {
		var m llm.Message
		if err := json.Unmarshal(line, &m); err != nil {
			return nil, fmt.Errorf("%s is damaged at line %d: %w", path, len(j.messages)+1, err)
		}
		j.messages = append(j.messages, m)
	}
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return nil, err
	}
	return j, nil
}

// Append stores m. If it fails, m is not in the history.
func (j *Journal) Append(m llm.Message) error {
	if j.broken != nil {
		return j.broken
	}
	line, err := json.Marshal(m)
	if err != nil {
		return err
	}
	if _, j.broken = j.file.Write(append(line, '\n')); j.broken != nil {
		return j.broken
	}
	j.messages = append(j.messages, m)
	return nil
}

// Messages returns the messages so far.
func (j *Journal) Messages() []llm.Message { return j.messages }

// Close lets go of the file.
func (j *Journal) Close() error { return j.file.Close() }
