package main

import (
	"encoding/json"
	"errors"

	openai "github.com/sashabaranov/go-openai"
)

// spec is all that the model knows of the tool.
var spec = openai.FunctionDefinition{
	Name:        "read_lines",
	Description: "", // TODO
	Parameters: json.RawMessage(`{
		"type": "object",
		"properties": {
			"path": {"type": "string"}
		},
		"required": ["path"]
	}`),
}

// readLines runs a call. The text of its error goes to the model.
func readLines(dir, arguments string) (string, error) {
	return "", errors.New("read_lines is not written yet") // TODO
}
