package main

import (
	"context"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/tool"
)

type copyArgs struct {
	// TODO: from, to and overwrite.
}

// copyTool returns copy_file, for the workspace dir.
func copyTool(dir string) tool.Tool {
	return tool.New(tool.Func[copyArgs]{
		Name: "copy_file",
		// TODO: describe the tool, and declare its effect.
		Run: func(context.Context, copyArgs) (llm.Result, error) {
			// TODO: copy what the arguments name.
			err := copyFile(files.Abs(dir, "TODO"), files.Abs(dir, "TODO"), false)
			return llm.Success("TODO"), err
		},
	})
}
