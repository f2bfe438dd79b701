// Package slash is the commands that a user types in place of a prompt.
package slash

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rung/rung/final/internal/conversation"
	"github.com/rung/rung/final/internal/front"
	"github.com/rung/rung/internal/nearest"
)

type command struct {
	name, usage, summary string
	run                  func(*call) error
	options              []string // arguments to complete
}

// A call is one use of a command.
type call struct {
	ctx      context.Context
	talk     *conversation.Conversation
	screen   front.Screen
	registry *Registry
	argument string
	outcome  front.Outcome
}

func (c *call) printf(format string, args ...any) { c.screen.Print(fmt.Sprintf(format, args...)) }

// builtIn lists Rung's own commands. A new one is a row here and a function.
func builtIn() []command {
	return []command{
		{"help", "", "List the commands", help, nil},
		{"model", "[PROVIDER] [NAME]", "Change the model", model, nil},
		{"mode", "[MODE]", "Change what runs without asking", mode, []string{"plan", "ask", "edit", "auto", "full"}},
		{"new", "", "Start a new session", newSession, nil},
		{"resume", "[ID | WORDS]", "Go on with an earlier session", resume, nil},
		{"fork", "", "Go on in a copy of this session", fork, nil},
		{"rewind", "", "Go back to before one of your prompts", rewind, nil},
		{"undo", "", "Take back the last turn's file changes", undo, nil},
		{"redo", "", "Take back the last undo", redo, nil},
		{"diff", "", "Show what this session has changed", diff, nil},
		{"compact", "", "Summarise the conversation to free room", compactNow, nil},
		{"context", "", "Show what fills the context window", contextUse, nil},
		{"cost", "", "Show this session's tokens and cost", cost, nil},
		{"permissions", "", "Show the mode, the rules and the sandbox", permissions, nil},
		{"jobs", "[ID | stop ID]", "List, read or stop background commands", listJobs, []string{"stop"}},
		{"memory", "[edit | add TEXT]", "Show or change what is remembered", remembered, []string{"edit", "add"}},
		{"mcp", "[NAME | reconnect NAME]", "Show the MCP servers and their tools", mcpServers, []string{"reconnect"}},
		{"lsp", "[restart]", "Show the language servers", lspServers, []string{"restart"}},
		{"init", "", "Write an AGENTS.md for this project", initProject, nil},
		{"export", "[FILE]", "Save this session as .md or .jsonl", export, nil},
		{"quit", "", "Leave", func(c *call) error { c.outcome.Quit = true; return nil }, nil},
	}
}

// A Registry implements front.Commands.
type Registry struct {
	talk *conversation.Conversation
	// The user's files are read when a slash is first typed, not at start-up.
	load func() ([]command, []string)
}

// New returns the built-in commands and the user's own.
func New(talk *conversation.Conversation) *Registry {
	return &Registry{talk, sync.OnceValues(func() ([]command, []string) {
		commands, warnings := builtIn(), []string(nil)
		if s := talk.Settings(); !slices.Contains(s.Disabled, "commands") {
			commands, warnings = withCustom(commands, s.Folders)
		}
		return withSkills(commands, talk.Skills()), warnings
	})}
}

func (r *Registry) commands() []command {
	commands, _ := r.load()
	return commands
}

var commandLine = regexp.MustCompile(`(?s)^/([\pL\pN_][\pL\pN_.-]*)(?:\s+(.*))?$`)

// Is reports whether line is a command. "/etc/hosts is empty" is a prompt.
func (r *Registry) Is(line string) bool { return commandLine.MatchString(strings.TrimSpace(line)) }

// Expand returns the prompt that one of the user's commands or skills stands
// for, and any other line as it is. It is for where there is no screen.
func (r *Registry) Expand(line string) (string, error) {
	if m := commandLine.FindStringSubmatch(strings.TrimSpace(line)); m != nil {
		for _, command := range r.commands()[len(builtIn()):] {
			if command.name == strings.ToLower(m[1]) {
				c := &call{argument: m[2]}
				err := command.run(c)
				return c.outcome.Prompt, err
			}
		}
	}
	return line, nil
}

// Complete returns the ways to finish line.
func (r *Registry) Complete(line string) (choices []front.Choice) {
	name, argument, hasArgument := strings.Cut(strings.TrimPrefix(line, "/"), " ")
	for _, c := range r.commands() {
		if !hasArgument && strings.HasPrefix(c.name, name) {
			choices = append(choices, front.Choice{Value: "/" + c.name, Label: strings.TrimSpace("/" + c.name + " " + c.usage), Detail: c.summary})
			if last := len(choices) - 1; c.name == name { // /mode, before /model
				choices[0], choices[last] = choices[last], choices[0]
			}
		}
		for _, option := range c.options {
			if hasArgument && c.name == name && strings.HasPrefix(option, argument) {
				choices = append(choices, front.Choice{Value: "/" + name + " " + option, Label: option})
			}
		}
	}
	return choices
}

// Run runs a line for which Is reports true.
func (r *Registry) Run(ctx context.Context, screen front.Screen, line string) (front.Outcome, error) {
	m := commandLine.FindStringSubmatch(strings.TrimSpace(line))
	if m == nil {
		return front.Outcome{Prompt: line}, nil
	}
	name := strings.ToLower(m[1])
	if same, ok := map[string]string{"exit": "quit", "clear": "new"}[name]; ok {
		name = same // as other agents call them
	}
	var names []string
	for _, command := range r.commands() {
		if names = append(names, command.name); command.name != name {
			continue
		}
		if command.usage == "" && m[2] != "" {
			return front.Outcome{Draft: line}, fmt.Errorf("/%s takes no argument", name)
		}
		c := &call{ctx: ctx, talk: r.talk, screen: screen, registry: r, argument: m[2]}
		err := command.run(c)
		return c.outcome, err
	}
	if meant := nearest.Name(name, names); meant != "" {
		return front.Outcome{Draft: line}, fmt.Errorf("there is no /%s; did you mean /%s?", name, meant)
	}
	return front.Outcome{Draft: line}, fmt.Errorf("there is no /%s; /help lists the commands", name)
}
