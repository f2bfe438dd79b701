package conversation

import (
	_ "embed"
	"fmt"
	"runtime"
	"time"
)

//go:embed prompt.md
var instructions string

// SystemPrompt returns the prompt for a new session. What varies comes last, so
// that all sessions share a start for the provider to cache.
func SystemPrompt(workspace string, now time.Time) string {
	return fmt.Sprintf("%s\nThe folder is %s, on %s. Give paths relative to it. Today is %s.",
		instructions, workspace, runtime.GOOS, now.Format(time.DateOnly))
}
