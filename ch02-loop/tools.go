package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/rung/rung/ch02-loop/llm"
)

// naiveTools are chapter 1's four, behind the Tools seam. Chapter 3 replaces them.
type naiveTools struct {
	dir     string
	env     []string
	confirm func(ctx context.Context, what string) (bool, error)
}

func (naiveTools) Specs() []llm.ToolSpec {
	const path = `{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`
	return []llm.ToolSpec{
		{Name: "read_file", Description: "Read a file.", Schema: []byte(path)},
		{Name: "list_dir", Description: "List a folder.", Schema: []byte(path)},
		{Name: "write_file", Description: "Create a file, or replace all of it.",
			Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`)},
		{Name: "run_command", Description: "Run a shell command.",
			Schema: []byte(`{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}`)},
	}
}

func (naiveTools) Parallel(llm.Call) bool { return false }

func (t naiveTools) Call(ctx context.Context, call llm.Call) (llm.Result, error) {
	var args struct{ Path, Content, Command string }
	if err := json.Unmarshal([]byte(call.Args), &args); err != nil {
		return result("", err), nil
	}
	path := args.Path
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.dir, path)
	}
	switch call.Name {
	case "read_file":
		data, err := os.ReadFile(path)
		return result(string(data), err), nil
	case "list_dir":
		return result(list(path)), nil
	case "write_file":
		if yes, err := t.confirm(ctx, "Write to "+args.Path+":\n"+args.Content); !yes {
			return llm.Failure("The user said no."), err
		}
		return result("", os.WriteFile(path, []byte(args.Content), 0o666)), nil
	case "run_command":
		if yes, err := t.confirm(ctx, args.Command); !yes {
			return llm.Failure("The user said no."), err
		}
		output, err := t.run(ctx, args.Command)
		if ctx.Err() != nil {
			return llm.Result{}, ctx.Err()
		}
		return result(output, err), nil
	}
	return llm.Failure("There is no such tool."), nil
}

func result(output string, err error) llm.Result {
	if err != nil {
		return llm.Failure(output + err.Error())
	}
	return llm.Success(output)
}

func list(dir string) (string, error) {
	entries, err := os.ReadDir(dir)
	var names strings.Builder
	for _, entry := range entries {
		names.WriteString(entry.Name() + "\n")
	}
	return names.String(), err
}

func (t naiveTools) run(ctx context.Context, command string) (string, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command)
	if runtime.GOOS == "windows" {
		cmd = exec.CommandContext(ctx, "powershell", "-NoProfile", "-Command", command)
	}
	cmd.Dir, cmd.Env, cmd.WaitDelay = t.dir, t.env, time.Second
	output, err := cmd.CombinedOutput()
	return string(output), err
}
