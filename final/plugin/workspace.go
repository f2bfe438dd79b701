package plugin

import (
	"context"

	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/shell"
)

// A Workspace is where a conversation works, with the means to stay inside what was approved.
type Workspace struct {
	Dir string
	// Open opens a path that the running call has declared, as [files.Abs] gives it.
	Open files.Opener
	// Runner runs a program in the sandbox, unless the mode or the user has let the call out.
	Runner shell.Runner
	// Env is the environment for a program. It holds no API key.
	Env []string
}

type workspaceKey struct{}

// WorkspaceOf returns the workspace for which a hook, tool or command was given ctx.
func WorkspaceOf(ctx context.Context) Workspace {
	w, _ := ctx.Value(workspaceKey{}).(Workspace)
	return w
}

// WithWorkspace sets what [WorkspaceOf] returns. A plugin needs it only in its tests.
func WithWorkspace(ctx context.Context, w Workspace) context.Context {
	return context.WithValue(ctx, workspaceKey{}, w)
}
