package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// goCommand runs Go in dir, in the nearest workspace whatever GOWORK says. It
// gets no key and none of the learner's settings, so a check can spend nothing.
func goCommand(ctx context.Context, dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.WaitDelay = dir, 2*time.Second
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return name == "GOWORK" || strings.HasSuffix(name, "_API_KEY") ||
			strings.HasPrefix(name, "RUNG_") || strings.HasPrefix(name, "OTEL_")
	})
	return cmd
}

// judge runs the check that is in dir.
func judge(ctx context.Context, dir string) (verdict, error) {
	home, err := os.MkdirTemp("", "rung-learn-")
	if err != nil {
		return verdict{}, err
	}
	defer os.RemoveAll(home)
	cmd := goCommand(ctx, dir, "test", "-json", "-count=1", "-vet=off", "-timeout=90s", ".")
	cmd.Env = append(cmd.Env, "RUNG_PROVIDER=practice", "RUNG_HOME="+home)
	output, err := cmd.CombinedOutput()
	if ctx.Err() != nil {
		return verdict{}, ctx.Err()
	}
	if cmd.ProcessState == nil {
		return verdict{}, fmt.Errorf("cannot start Go: %w", err)
	}
	return readVerdict(string(output), err == nil), nil
}

// run starts the exercise's agent where the learner stands, with the learner's settings.
func (c *course) run(ctx context.Context, e exercise, flags []string) error {
	if !exists(filepath.Join(e.dir, "main.go")) {
		return fmt.Errorf("%s has no agent to run; try: %s check %s", e.id, c.self(), e.id)
	}
	program := c.state(e.id, "agent.exe") // Windows needs the ending, and no other system minds
	if output, err := goCommand(ctx, e.dir, "build", "-buildvcs=false", "-o", program, ".").CombinedOutput(); err != nil {
		return fmt.Errorf("%s does not build (%w):\n%s", e.id, err, indent(string(output)))
	}
	agent := exec.Command(program, flags...) // no context: Ctrl-C is the agent's to handle
	agent.Dir, agent.Stdin, agent.Stdout, agent.Stderr = c.cwd, os.Stdin, c.Writer, os.Stderr
	return agent.Run()
}
