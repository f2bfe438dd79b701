// Exercise 3.4: an agent with a set_value tool, which your set drives.
package main

import (
	"context"
	"os"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/exercises/internal/stage"
	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/internal/lesson"
)

type setArgs struct {
	Path   string `json:"path" jsonschema:"a file of key=value lines"`
	Key    string `json:"key"`
	Value  string `json:"value"`
	Create bool   `json:"create,omitempty" jsonschema:"add the key if it is not there"`
}

func main() {
	stage.Main(lesson.Scene{
		Title: "One value in a file from Windows, and a misspelled key",
		Files: map[string]string{"app.ini": "\ufeffport = 80  # for the proxy\r\nhost=a\r\n"},
		Type: []string{
			`call set_value {"path":"app.ini","key":"port","value":"81"}`, "y",
			`call set_value {"path":"app.ini","key":"prot","value":"82"}`, "y",
		},
		Show: []string{"app.ini"},
	}, func(s *stage.Stage) error {
		s.Tools = append(s.Tools, tool.New(tool.Func[setArgs]{
			Name:        "set_value",
			Description: "Change one setting in a file, and nothing else.",
			Effect:      func(a setArgs) tool.Effect { return tool.Effect{Writes: []string{a.Path}} },
			Run: func(_ context.Context, a setArgs) (llm.Result, error) {
				path := files.Abs(s.Dir, a.Path)
				old, err := os.ReadFile(path)
				if err != nil {
					return llm.Result{}, err
				}
				text, err := set(string(old), a.Key, a.Value, a.Create)
				if err != nil {
					return llm.Result{}, err
				}
				return llm.Success("Set " + a.Key + "."), os.WriteFile(path, []byte(text), 0o666)
			},
		}))
		return nil
	})
}
