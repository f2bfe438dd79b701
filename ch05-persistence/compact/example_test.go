package compact_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch05-persistence/compact"
)

// printer stands where a *session.Session would.
type printer struct{}

func (printer) Compact(messages []llm.Message) error {
	for _, m := range messages {
		fmt.Printf("%s: %.33s\n", m.Role, m.Text())
	}
	return nil
}

func Example() {
	var model llm.Model = llm.ModelFunc(func(context.Context, llm.Request) (llm.Reply, error) {
		return llm.Reply{Message: llm.Message{Role: llm.Assistant, Parts: llm.Parts{llm.Text("It was long.")}}}, nil
	})
	model = compact.Wrap(model, printer{}, compact.Config{Window: 4000})

	_, err := model.Reply(context.Background(), llm.Request{Messages: []llm.Message{
		llm.Prompt("Tell me a story."),
		{Role: llm.Assistant, Parts: llm.Parts{llm.Text(strings.Repeat("And then, ", 3000))}},
		llm.Prompt("Now give it a title."),
	}})
	fmt.Println(err)
	// Output:
	// note: [From the program, not the user.]
	// user: Now give it a title.
	// <nil>
}
