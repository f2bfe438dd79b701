// Wrong: it trusts the model to send a sensible range.

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	openai "github.com/sashabaranov/go-openai"
)

// spec is all that the model knows of the tool.
var spec = openai.FunctionDefinition{
	Name:        "read_lines",
	Description: "Read part of a file. Lines count from 1, and both ends are included.",
	Parameters: json.RawMessage(`{
		"type": "object",
		"properties": {
			"path": {"type": "string"},
			"from": {"type": "integer"},
			"to": {"type": "integer"}
		},
		"required": ["path", "from", "to"]
	}`),
}

// readLines runs a call. The text of its error goes to the model.
func readLines(dir, arguments string) (string, error) {
	var args struct {
		Path     string
		From, To int
	}
	if err := json.Unmarshal([]byte(arguments), &args); err != nil {
		return "", err
	}
	// A missing number decodes as 0, so this catches that too.
	if args.To == 0 {
		return "", fmt.Errorf("from is %d and to is %d, but they must satisfy 1 <= from <= to", args.From, args.To)
	}
	data, err := os.ReadFile(filepath.Join(dir, args.Path))
	if err != nil {
		return "", err
	}
	lines := slices.Collect(strings.Lines(string(data)))
	if args.From > len(lines) {
		return "", fmt.Errorf("%s has only %d lines", args.Path, len(lines))
	}
	return strings.Join(lines[args.From-1:min(args.To, len(lines))], ""), nil
}
