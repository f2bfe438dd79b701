// Package child starts other programs so that none of them, and nothing that
// they start, outlives its use.
package child

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/rung/rung/internal/plain"
)

const (
	keptStderr = 16 << 10
	// drain is how long stderr may keep coming once the program has exited.
	drain = 200 * time.Millisecond
)

// A Command is a program to start, with no shell and no terminal.
type Command struct {
	Args []string // the program's path, as from [Find], then its arguments
	Dir  string
	Env  []string // all of its environment
}

// A Process is a running program to talk to over pipes. When it exits, whatever
// it left running is ended, so Stdout ends too. Always call Stop.
type Process struct {
	Stdin  io.WriteCloser
	Stdout io.ReadCloser
	PID    int

	stderr tail
	done   chan struct{}
	code   int

	mu   sync.Mutex
	tree *Tree // nil once it has ended, since the system may give its id to a stranger
}

// Start starts c.
func Start(c Command) (*Process, error) {
	// The pipes of os/exec close at the exit, which would lose the last output.
	inR, inW, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer inR.Close()
	outR, outW, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, inW.Close())
	}
	defer outW.Close()

	p := &Process{Stdin: inW, Stdout: outR, done: make(chan struct{})}
	cmd := exec.Command(c.Args[0], c.Args[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = c.Dir, append([]string{}, c.Env...), drain
	cmd.Stdin, cmd.Stdout, cmd.Stderr = inR, outW, &p.stderr
	tree, err := StartTree(cmd)
	if err != nil {
		return nil, errors.Join(err, inW.Close(), outR.Close())
	}
	p.PID, p.tree = cmd.Process.Pid, &tree
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // the status is in cmd.ProcessState
		p.code = ExitCode(cmd.ProcessState)
		p.withTree(func(t Tree) {
			t.End()
			t.Release()
			p.tree = nil
		})
	}()
	return p, nil
}

func (p *Process) withTree(f func(Tree)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.tree != nil {
		f(*p.tree)
	}
}

// Done is closed when the program and all that it started have ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait waits for Done, and returns the exit status.
func (p *Process) Wait() int {
	<-p.done
	return p.code
}

// Interrupt sends what Ctrl-C would. On Windows it does nothing.
func (p *Process) Interrupt() { p.withTree(Tree.Interrupt) }

// Stop closes the program's input, gives it patience to exit by itself, ends
// it, and closes Stdout. It may be called more than once, and concurrently.
func (p *Process) Stop(patience time.Duration) {
	_ = p.Stdin.Close()
	select {
	case <-p.done:
	case <-time.After(patience):
		p.withTree(Tree.End)
		<-p.done
	}
	_ = p.Stdout.Close()
}

// Stderr returns the last 16 KiB that the program has written there.
func (p *Process) Stderr() string { return p.stderr.String() }

type tail struct {
	mu   sync.Mutex
	data []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.data = append(t.data, p...); len(t.data) > 2*keptStderr {
		t.data = append(t.data[:0], t.data[len(t.data)-keptStderr-4:]...)
	}
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(plain.Tail(string(t.data), keptStderr), "\ufffd"))
}
