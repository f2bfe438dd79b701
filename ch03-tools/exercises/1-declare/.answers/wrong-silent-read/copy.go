// Wrong: it declares the write and not the read, so a copy of .env would pass for an
// ordinary edit.

package main

import (
	"context"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/tool"
)

type copyArgs struct {
	From      string `json:"from" jsonschema:"the file to copy, relative to the workspace"`
	To        string `json:"to" jsonschema:"the path of the copy, with its file name"`
	Overwrite bool   `json:"overwrite,omitempty" jsonschema:"replace the file at to, if there is one"`
}

// copyTool returns copy_file, for the workspace dir.
func copyTool(dir string) tool.Tool {
	return tool.New(tool.Func[copyArgs]{
		Name:        "copy_file",
		Description: "Copy one file, byte for byte.",
		Effect: func(a copyArgs) tool.Effect {
			return tool.Effect{Writes: []string{a.To}}
		},
		Run: func(_ context.Context, a copyArgs) (llm.Result, error) {
			if err := copyFile(files.Abs(dir, a.From), files.Abs(dir, a.To), a.Overwrite); err != nil {
				return llm.Result{}, err
			}
			return llm.Success("Copied " + a.From + " to " + a.To + "."), nil
		},
	})
}
