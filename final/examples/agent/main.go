// A whole agent with one tool of its own. Try: call count {"text":"one two"}
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/console"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch02-loop/llm/chat"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/retry"
)

type args struct {
	Text string `json:"text"`
}

func count(_ context.Context, a args) (llm.Result, error) {
	return llm.Success(fmt.Sprint(len(strings.Fields(a.Text)), " words")), nil
}

func main() {
	offline := new(practice.Model) // for a real one, give BaseURL, APIKey and Model
	model, err := chat.New(chat.Config{BaseURL: offline.BaseURL(), Transport: offline})
	if err != nil {
		log.Fatal(err)
	}
	tools := tool.NewSet([]tool.Tool{tool.New(tool.Func[args]{Name: "count", Description: "Count words.", Run: count})}, tool.Cap)
	loop := &agent.Agent{Model: retry.Wrap(model), Tools: tools, History: new(agent.Memory)}
	if err := console.New(os.Stdin, os.Stdout).Run(context.Background(), loop, ""); err != nil {
		log.Fatal(err)
	}
}
