// Package plugin is how a Go program adds to Rung without forking it.
package plugin

import "context"

// A Command is a slash command.
type Command struct {
	Name    string // without the slash
	Usage   string // its argument, such as "[FILE]"; "" if it takes none
	Summary string // one line, for /help
	Run     func(ctx context.Context, argument string) (Outcome, error)
}

// An Outcome is what a command leads to. Either field may be empty.
type Outcome struct {
	Print  string // shown to the user
	Prompt string // sent to the model, as if the user had typed it
}
