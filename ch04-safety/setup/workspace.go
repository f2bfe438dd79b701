package setup

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch03-tools/files"
	"github.com/rung/rung/ch03-tools/shell"
	"github.com/rung/rung/ch03-tools/tool"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/permit"
	"github.com/rung/rung/ch04-safety/sandbox"
	"github.com/rung/rung/internal/plain"
)

// A Workspace is chapter 3's tools for one conversation, confined. They work
// only behind Guard.Middleware, which is what lets them open a file.
type Workspace struct {
	Tools   []tool.Tool
	Guard   *permit.Guard
	Sandbox *sandbox.Sandbox

	outside shell.Local
	spill   string
}

// Confine returns the tools for the settings' workspace. With a nil ask, what
// would be a question is refused. The private folders are kept from the agent
// as Rung's own are. Nothing is started until a command needs it.
func Confine(s *config.Settings, ask permit.Prompt, private ...string) *Workspace {
	dir := s.Folders.Workspace
	private = append([]string{s.Folders.Settings, s.Folders.Data}, private...)
	w := &Workspace{spill: filepath.Join(os.TempDir(), "rung-output-"+rand.Text()[:10])}
	w.Sandbox = sandbox.New(sandbox.Config{
		Dir: dir, CacheDir: filepath.Join(s.Folders.Cache, "sandbox"),
		Hidden: private, Secret: permit.IsSecret, Readable: []string{w.spill},
		Network: s.Sandbox.Network, Writable: s.Sandbox.Writable,
	})
	w.Guard = permit.New(permit.Config{
		Dir: dir, Mode: s.Mode, Allow: s.Allow, Deny: s.Deny,
		Approver: approver(ask, s.Secrets()),
		Save:     func(rule permit.Rule) error { _, err := s.Folders.SaveRule(rule); return err },
		Sandbox:  w.protection, AutoOnPartial: s.Sandbox.AutoOnLandlock, Network: s.Sandbox.Network,
		Readable: []string{w.spill}, Private: private,
	})
	runner := &candid{Runner: w.Guard.Runner(w.Sandbox, &w.outside), w: w}
	w.Tools = append(files.Tools(files.Config{Dir: dir, Open: w.Guard.Open, Hide: w.Guard.Hide}),
		shell.Tool(shell.Config{Dir: dir, Env: s.CommandEnv(), Runner: runner, Outside: runner, SpillDir: w.spill}))
	return w
}

// Close ends every process that the tools left running.
func (w *Workspace) Close() error {
	return errors.Join(w.Sandbox.Close(), w.outside.Close(), os.RemoveAll(w.spill))
}

func (w *Workspace) protection() permit.Protection {
	switch w.Sandbox.Status().Protection {
	case sandbox.Full:
		return permit.FullSandbox
	case sandbox.Partial:
		return permit.PartialSandbox
	}
	return permit.NoSandbox
}

// approver hides keys, since the diff of a .env file has them.
func approver(ask permit.Prompt, secrets []string) permit.Approver {
	if ask == nil {
		return nil
	}
	return permit.Prompt(func(ctx context.Context, question string) (string, error) {
		return ask(ctx, plain.Redact(question, secrets...))
	})
}

// candid says what this machine's sandbox lacks, when a command first relies on it.
type candid struct {
	shell.Runner
	w    *Workspace
	once sync.Once
}

func (c *candid) Run(ctx context.Context, command shell.Command) (shell.Exit, error) {
	if c.w.Guard.Mode() != permit.Full {
		c.once.Do(func() {
			if gaps := c.w.Sandbox.Status().Gaps; len(gaps) > 0 {
				event.Emit(ctx, event.Notice{Text: strings.Join(gaps, " ")})
			}
		})
	}
	return c.Runner.Run(ctx, command)
}
