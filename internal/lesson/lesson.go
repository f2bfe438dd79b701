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

	"golang.org/x/term"

	"github.com/rung/rung/internal/plain"
)

// A Chapter is a program that runs one chapter's agent.
type Chapter struct {
	Run        func(context.Context, Session) error
	Demo       []Scene
	Playground func(dir string) error // fills an empty folder
	Flags      []Flag                 // beyond the common ones
}

// A Flag is a chapter's own. Its values are in [Session.Flags].
type Flag struct {
	Name, Usage string
	Switch      bool // it takes no value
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
}

// Interactive reports whether a person is typing.
func (s Session) Interactive() bool {
	f, ok := s.In.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// An ExitError asks for an exit status other than 1.
type ExitError struct {
	Status int
	Err    error
}

func (e ExitError) Error() string { return e.Err.Error() }
func (e ExitError) Unwrap() error { return e.Err }

// Usage marks err as a mistake in the flags or the settings.
func Usage(err error) error { return ExitError{2, err} }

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
	if exit, ok := errors.AsType[ExitError](err); ok {
		os.Exit(exit.Status)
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
	if err != nil {
		return err
	}
	s := Session{Dir: dir, LaunchDir: dir, Env: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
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

func (c Chapter) parse(args []string, s *Session) error {
	set := flag.NewFlagSet("chapter", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar(&s.Prompt, "p", "", "run one turn with this `prompt`, then exit")
	set.BoolVar(&s.Trace, "trace", s.Trace, "number each step, and show the raw request and stream")
	s.Flags = url.Values{}
	for _, f := range append([]Flag{
		{"demo", "play this chapter's lesson in a scratch folder, with the practice model", true},
		{"playground", "work in a fresh copy of a small project with a failing test", true},
	}, c.Flags...) {
		add := func(value string) error {
			if !f.Switch || value != "false" {
				s.Flags.Add(f.Name, value)
			}
			return nil
		}
		if f.Switch {
			set.BoolFunc(f.Name, f.Usage, add)
		} else {
			set.Func(f.Name, f.Usage, add)
		}
	}
	switch err := set.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		set.SetOutput(s.Out)
		set.PrintDefaults()
		return err
	case err != nil:
		return Usage(fmt.Errorf("%w; -h lists the flags", err))
	case set.NArg() > 0:
		return Usage(fmt.Errorf("%q is not a flag; give a prompt as -p \"PROMPT\"", set.Arg(0)))
	}
	return nil
}
