package conversation

import (
	_ "embed"
	"fmt"
	"runtime"
	"time"
)

// Instructions is the part of the system prompt that is the same everywhere.
//
//go:embed prompt.md
var Instructions string

// SystemPrompt returns the prompt for a new session. What varies comes last, so
// that all sessions share a start for the provider to cache.
func SystemPrompt(instructions, workspace string, now time.Time) string {
	return fmt.Sprintf("%s\nThe folder is %s, on %s. Give paths relative to it. Today is %s.",
		instructions, workspace, runtime.GOOS, now.Format(time.DateOnly))
}
