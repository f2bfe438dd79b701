// Chapter 1: a whole coding agent in one file. It runs. README.md lists what
// separates that from being fit for use.
package main

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	openai "github.com/sashabaranov/go-openai"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/internal/lesson"
	"github.com/rung/rung/internal/plain"
	"github.com/rung/rung/internal/trace"
)

const systemPrompt = "You are a coding agent. Use the tools to look at and change the user's folder. Be brief."

var tools = []openai.Tool{
	describe("read_file", "Read a file.", "path"),
	describe("write_file", "Create a file, or replace all of it.", "path", "content"),
	describe("list_dir", "List a folder.", "path"),
	describe("run_command", "Run a shell command.", "command"),
}

// describe tells the model about a tool whose arguments are all strings.
func describe(name, description string, arguments ...string) openai.Tool {
	properties := map[string]any{}
	for _, argument := range arguments {
		properties[argument] = map[string]string{"type": "string"}
	}
	return openai.Tool{Type: "function", Function: &openai.FunctionDefinition{
		Name: name, Description: description,
		Parameters: map[string]any{"type": "object", "properties": properties, "required": arguments},
	}}
}

type agent struct {
	lesson.Session // the folder, the output and the flags
	keyboard       *bufio.Reader
	client         *openai.Client
	model          string
	history        []openai.ChatCompletionMessage
	trace          *trace.Tracer // nil, and silent, without -trace
}

func main() {
	lesson.Chapter{Run: chat, Demo: demo, Playground: practice.Playground}.Main()
}

// chat reads a line, takes a turn, and repeats.
func chat(ctx context.Context, s lesson.Session) error {
	model, err := s.Connect(new(practice.Model))
	if err != nil {
		return err
	}
	a := &agent{Session: s, keyboard: bufio.NewReader(s.In), model: model.Model}
	if s.Trace {
		a.trace = trace.New(s.Out, model.APIKey)
		a.Out, model.Transport = a.trace, a.trace.Transport(model.Transport)
	}
	config := openai.DefaultConfig(model.APIKey)
	config.BaseURL, config.HTTPClient = model.BaseURL, &http.Client{Transport: model.Transport}
	a.client = openai.NewClientWithConfig(config)
	a.history = []openai.ChatCompletionMessage{{Role: "system", Content: systemPrompt}}

	if s.Prompt != "" {
		return model.Redact(a.turn(ctx, s.Prompt))
	}
	for {
		line, err := a.input("> ")
		if err != nil {
			return nil // Ctrl-D
		}
		if line == "" {
			continue
		}
		if err := a.turn(ctx, line); err != nil {
			a.print("error: " + model.Redact(err).Error() + "\n")
		}
	}
}

// turn is the agent: ask the model, run what it calls, and ask again.
func (a *agent) turn(ctx context.Context, prompt string) error {
	a.history = append(a.history, openai.ChatCompletionMessage{Role: "user", Content: prompt})
	a.trace.Step("the user's message enters the history")
	for {
		reply, err := a.ask(ctx)
		if err != nil {
			return err
		}
		a.history = append(a.history, reply)
		a.trace.Step("the reply enters the history, with %s", plain.Count(len(reply.ToolCalls), "call"))
		if len(reply.ToolCalls) == 0 {
			return nil
		}
		for _, call := range reply.ToolCalls {
			result, err := a.runTool(call.Function.Name, call.Function.Arguments)
			if err != nil {
				result += "error: " + err.Error() // news for the model, not a reason to stop
			}
			// go-openai leaves empty content out, and providers refuse that.
			result = cmp.Or(result, "(no output)")
			a.history = append(a.history, openai.ChatCompletionMessage{Role: "tool", ToolCallID: call.ID, Content: result})
			a.trace.Step("the result of %s enters the history", call.ID)
		}
	}
}

// ask sends the whole history, prints text as it comes, and returns the whole reply.
func (a *agent) ask(ctx context.Context) (openai.ChatCompletionMessage, error) {
	reply := openai.ChatCompletionMessage{Role: "assistant"}
	a.trace.Step("send %d messages and %d tools", len(a.history), len(tools))
	stream, err := a.client.CreateChatCompletionStream(ctx, openai.ChatCompletionRequest{Model: a.model, Messages: a.history, Tools: tools})
	if err != nil {
		return reply, err
	}
	defer stream.Close()
	for {
		chunk, err := stream.Recv()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return reply, err
		}
		for _, choice := range chunk.Choices {
			if text := choice.Delta.Content; text != "" {
				a.trace.Step("text reaches the console")
				a.print(text)
				reply.Content += text
			}
			reply.ReasoningContent += choice.Delta.ReasoningContent // DeepSeek demands it back
			for _, fragment := range choice.Delta.ToolCalls {
				a.gather(&reply, fragment)
			}
		}
	}
	if reply.Content != "" {
		a.print("\n")
	} else if len(reply.ToolCalls) == 0 {
		return reply, errors.New("the reply was empty")
	}
	return reply, nil
}

// gather adds a fragment to the call that its index names.
func (a *agent) gather(reply *openai.ChatCompletionMessage, fragment openai.ToolCall) {
	index := *cmp.Or(fragment.Index, new(0))
	for len(reply.ToolCalls) <= index {
		reply.ToolCalls = append(reply.ToolCalls, openai.ToolCall{Type: "function"})
	}
	call := &reply.ToolCalls[index]
	call.ID = cmp.Or(call.ID, fragment.ID)
	call.Function.Name = cmp.Or(call.Function.Name, fragment.Function.Name)
	call.Function.Arguments += fragment.Function.Arguments
	a.trace.Step("call %d so far: %s %s", index, call.Function.Name, call.Function.Arguments)
}

func (a *agent) runTool(name, arguments string) (string, error) {
	a.trace.Step("run %s", name)
	a.print("→ " + name + " " + plain.Line(arguments, 80) + "\n")
	var args struct{ Path, Content, Command string }
	if err := json.Unmarshal([]byte(arguments), &args); err != nil {
		return "", err
	}
	path := args.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(a.Dir, path)
	}
	switch name {
	case "read_file":
		data, err := os.ReadFile(path)
		return string(data), err
	case "write_file":
		if !a.confirm(args.Content + "\nWrite this to " + args.Path + "?") {
			return "", errors.New("the user said no")
		}
		if err := os.WriteFile(path, []byte(args.Content), 0o666); err != nil {
			return "", err
		}
		return "written", nil
	case "list_dir":
		entries, err := os.ReadDir(path)
		var names []string
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return strings.Join(names, "\n"), err
	case "run_command":
		if !a.confirm("Run " + args.Command + " ?") {
			return "", errors.New("the user said no")
		}
		cmd := exec.Command("/bin/sh", "-c", args.Command)
		if runtime.GOOS == "windows" {
			cmd = exec.Command("powershell", "-NoProfile", "-Command", args.Command)
		}
		cmd.Dir, cmd.Env = a.Dir, a.CommandEnv()
		output, err := cmd.CombinedOutput()
		return string(output), err
	}
	return "", errors.New("there is no such tool")
}

func (a *agent) confirm(question string) bool {
	answer, _ := a.input(question + " [y/N] ")
	return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
}

func (a *agent) input(prompt string) (string, error) {
	a.print(prompt)
	line, err := a.keyboard.ReadString('\n')
	if err != nil {
		a.print("\n")
	}
	return strings.TrimSpace(line), err
}

// print shows control characters instead of letting the terminal obey them.
func (a *agent) print(text string) { fmt.Fprint(a.Out, plain.Text(text)) }
