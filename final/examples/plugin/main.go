// Rung with a plugin, and no fork. Try: --provider parrot -p hello
package main

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/final/plugin"
	"github.com/rung/rung/final/rung"
)

func main() { rung.Main(new(house)) }

// house is a team's own rules and tools.
type house struct{ refused atomic.Int64 }

func (*house) Name() string { return "house" }

func (h *house) Start(context.Context) (plugin.Features, error) {
	return plugin.Features{
		Hooks: []plugin.Hook{{At: plugin.BeforeTool, Match: "write_file|edit_file", Run: h.refuseTodos}},
		Tools: []tool.Tool{tool.New(tool.Func[sizeArgs]{
			Name: "file_size", Description: "Give a file's size in bytes.", Run: fileSize,
			Effect: func(a sizeArgs) tool.Effect { return tool.Effect{Reads: []string{a.Path}} },
		})},
		Commands:  []plugin.Command{{Name: "where", Summary: "Show the workspace", Run: where}},
		Providers: []plugin.Provider{{Name: "parrot", Model: "grey", Open: parrot}},
	}, nil
}

func (h *house) Shutdown(context.Context) error {
	_, err := fmt.Fprintln(os.Stderr, "Edits refused:", h.refused.Load())
	return err
}

func (h *house) refuseTodos(_ context.Context, e plugin.Event) (plugin.Verdict, error) {
	if !strings.Contains(e.Call.Args, "TODO") {
		return plugin.Verdict{}, nil
	}
	h.refused.Add(1)
	return plugin.Verdict{Block: "finish the work, and leave no TODO"}, nil
}

type sizeArgs struct {
	Path string `json:"path"`
}

// fileSize opens through the workspace, so it reaches only what was approved.
func fileSize(ctx context.Context, a sizeArgs) (llm.Result, error) {
	w := plugin.WorkspaceOf(ctx)
	root, name, err := w.Open(ctx, files.Abs(w.Dir, a.Path))
	if err != nil {
		return llm.Result{}, err
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return llm.Result{}, err
	}
	return llm.Success(fmt.Sprint(info.Size(), " bytes")), nil
}

func where(ctx context.Context, _ string) (plugin.Outcome, error) {
	return plugin.Outcome{Print: plugin.WorkspaceOf(ctx).Dir}, nil
}

// parrot stands where a client for your own API would.
func parrot(p config.Provider, _ http.RoundTripper) (llm.Model, error) {
	return llm.ModelFunc(func(ctx context.Context, req llm.Request) (llm.Reply, error) {
		text := "The " + p.Model + " parrot says: " + req.Messages[len(req.Messages)-1].Text()
		event.Emit(ctx, llm.TextDelta{Text: text})
		return llm.Reply{Message: llm.Message{Role: llm.Assistant, Parts: llm.Parts{llm.Text(text)}}}, nil
	}), nil
}
