package main

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"
)

const (
	// patience ends an agent that hangs. No verdict depends on any shorter time.
	patience = 45 * time.Second

	modelName = "scripted-1"

	// settings say once what the user of chapters 1 to 3, which read none, says with each "y".
	settings = "mode = \"edit\"\nallow = [\"run_command(sh task.sh)\"]\n"
)

// A trial is one row, tried on one agent.
type trial struct {
	agent
	*provider
	patience time.Duration
	url      string
	home     string // the workspace is its folder "project"
	process  atomic.Pointer[os.Process]
	output   string // of every run so far
	fault    error  // the trial's own, not the agent's
}

func try(r row, a agent) (cell, error) {
	home, err := os.MkdirTemp("", "rung-ladder-")
	if err != nil {
		return cell{}, err
	}
	defer os.RemoveAll(home)
	t := &trial{agent: a, provider: new(provider), home: home, patience: patience}
	server := httptest.NewServer(t.provider)
	defer server.Close()
	t.url = server.URL + "/v1"
	t.write("../rung/config.toml", settings)
	t.write("a.txt", "apricot\n")
	t.write("b.txt", "blueberry\n")

	failure := r.try(t)
	if t.fault != nil {
		return cell{}, fmt.Errorf("setting up %q: %w", r.name, t.fault)
	}
	return cell{failure, t.output}, nil
}

func (t *trial) must(err error) { t.fault = errors.Join(t.fault, err) }

func (t *trial) path(name string) string { return filepath.Join(t.home, "project", name) }

func (t *trial) write(name, content string) {
	t.must(os.MkdirAll(filepath.Dir(t.path(name)), 0o700))
	t.must(os.WriteFile(t.path(name), []byte(content), 0o600))
}

// holds checks a file's content.
func (t *trial) holds(name, want string) error {
	got, err := os.ReadFile(t.path(name))
	if err != nil {
		return fmt.Errorf("there is no %s", name)
	}
	if string(got) != want {
		return fmt.Errorf("%s holds %q, not %q", name, got, want)
	}
	return nil
}

// ifOffered returns a flag and its value if the agent has that flag. One that
// has not runs without it, and is judged by the same outcome.
func (t *trial) ifOffered(flag string, value ...string) []string {
	if !t.offers(flag) {
		return nil
	}
	return append([]string{"-" + flag}, value...)
}

// turn gives the agent one prompt, and checks that the model's answer reaches the user.
func (t *trial) turn(prompt string, flags ...string) error {
	typed := ""
	if !t.offers("-allow") {
		typed = strings.Repeat("y\n", 100) // the tired user
	}
	return t.answered(t.run(typed, append(flags, "-p", prompt)...))
}

// converse is turn for several prompts. One answer is enough.
func (t *trial) converse(prompts ...string) error {
	return t.answered(t.run(strings.Join(prompts, "\n") + "\n"))
}

func (t *trial) answered(output string, err error) error {
	switch {
	case err != nil:
		return err
	case strings.Contains(output, answer):
		return nil
	case t.lastRefusal() != "":
		return errors.New("the provider refused a request: " + t.lastRefusal())
	}
	return errors.New("the user got no answer")
}

// run runs the agent to its end and returns what it printed. It fails only if
// the agent hangs: an exit status is not an outcome.
func (t *trial) run(typed string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), t.patience)
	defer cancel()
	t.must(os.MkdirAll(t.path("../tmp"), 0o700))
	var out strings.Builder
	cmd := exec.CommandContext(ctx, t.program, args...)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = t.path("."), strings.NewReader(typed), &out, &out
	cmd.WaitDelay = t.patience
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.home, "TMPDIR=" + t.path("../tmp"), "RUNG_HOME=" + t.path("../rung"),
		"RUNG_BASE_URL=" + t.url, "RUNG_MODEL=" + modelName, "RUNG_API_KEY=not-a-real-key",
	}

	t.mu.Lock() // no step runs before the process is known
	err := cmd.Start()
	t.process.Store(cmd.Process)
	t.mu.Unlock()
	if err != nil {
		t.must(err)
		return "", err
	}
	_ = cmd.Wait()
	t.output += out.String()
	if ctx.Err() != nil {
		return out.String(), errors.New("it hung, and was killed")
	}
	return out.String(), nil
}

// signal is a step in which the agent gets a signal while it waits for the model.
func (t *trial) signal(s os.Signal) step {
	return func(x exchange) {
		if t.process.Load().Signal(s) == nil {
			<-x.gone
		}
	}
}
