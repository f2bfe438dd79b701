// Package lesson is what each chapter's main has around its agent: the common
// flags, the playground and the demo.
package lesson

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"

	"golang.org/x/term"

	"github.com/rung/rung/internal/plain"
)

// A Chapter is a program that runs one chapter's agent.
type Chapter struct {
	Run        func(context.Context, Session) error
	Demo       []Scene
	Playground func(dir string) error // fills an empty folder
	Flags      []Flag                 // beyond the common ones

	// From chapter 4 on:
	Settings bool  // take flags such as -mode, for [Session.Settings]
	Limit    error // the error that means exit status 3
	// Commands take over the command line when their name is its first word.
	Commands map[string]func(ctx context.Context, s Session, args []string) error
}

// A Session is the world that one run of an agent sees.
type Session struct {
	Dir       string // the workspace
	LaunchDir string // where .env is: Dir, unless that is the playground
	Env       []string
	In        io.Reader
	Out, Err  io.Writer

	Prompt string // for one turn; empty for a conversation
	Trace  bool
	Flags  url.Values
	// Settings holds the flags that are for chapter 4's config.
	Settings url.Values
}

// Interactive reports whether a person is typing.
func (s Session) Interactive() bool {
	f, ok := s.In.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// Usage marks err as a mistake in the flags or the settings.
func Usage(err error) error { return usageError{err} }

// Main runs the chapter as the command line says, and exits.
func (c Chapter) Main() {
	err := c.main(context.Background())
	if err == nil || errors.Is(err, flag.ErrHelp) {
		return
	}
	report(os.Stderr, err)
	if errors.Is(err, context.Canceled) {
		os.Exit(130)
	}
	if errors.Is(err, c.Limit) {
		os.Exit(3)
	}
	if errors.As(err, new(usageError)) {
		os.Exit(2)
	}
	os.Exit(1)
}

func report(w io.Writer, err error) {
	if !errors.Is(err, context.Canceled) {
		fmt.Fprintln(w, "error:", plain.Text(err.Error()))
	}
}

func (c Chapter) main(ctx context.Context) error {
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return err
	}
	s := Session{Dir: dir, LaunchDir: dir, Env: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	if len(os.Args) > 1 && c.Commands[os.Args[1]] != nil {
		return c.Commands[os.Args[1]](ctx, s, os.Args[2:])
	}
	if err := c.parse(os.Args[1:], &s); err != nil {
		return err
	}
	if s.Flags.Has("demo") {
		return c.play(ctx, s)
	}
	if s.Flags.Has("playground") {
		if s.Dir, err = scratch("rung-playground-"); err != nil {
			return err
		}
		if err := c.Playground(s.Dir); err != nil {
			return err
		}
		fmt.Fprintf(s.Err, "The playground is in %s. Try: fix the failing test\n", s.Dir)
	}
	if !s.Interactive() {
		s.In = echo(s.In, s.Out)
	}
	return c.Run(ctx, s)
}
