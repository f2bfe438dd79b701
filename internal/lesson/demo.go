package lesson

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Scene is one run of the chapter's real agent, with the typing scripted.
// The scenes of a demo share a scratch folder.
type Scene struct {
	Title      string
	Playground bool              // copy the playground in first
	Files      map[string]string // write these first
	Args       []string          // the chapter's flags
	Type       []string          // the user's lines
	// Do, if set, takes the place of the chapter's Run.
	Do    func(context.Context, Session) error
	Show  []string // files whose bytes are printed afterwards
	Moral string
}

// play never spends a key, and never touches the user's settings.
func (c Chapter) play(ctx context.Context, s Session) error {
	root, err := scratch("rung-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(root)
	defer os.Chdir(s.Dir) //nolint:errcheck // only so that Windows lets root go
	s.Dir, s.Err = filepath.Join(root, "work"), s.Out
	s.LaunchDir = s.Dir
	s.Env = slices.DeleteFunc(s.Env, func(v string) bool { return strings.HasPrefix(v, "RUNG_") })
	s.Env = append(s.Env, "RUNG_PROVIDER=practice", "RUNG_HOME="+filepath.Join(root, "home"), demoMark)
	if err := errors.Join(os.Mkdir(s.Dir, 0o777), os.Chdir(s.Dir)); err != nil {
		return err
	}
	fmt.Fprintln(s.Out, "The agent is real. The typing is scripted, and the practice model answers: rules, not an LLM.")
	for i, scene := range c.Demo {
		fmt.Fprintf(s.Out, "\n== %d. %s\n", i+1, scene.Title)
		if err := c.playScene(ctx, scene, s); err != nil {
			return err
		}
	}
	return nil
}

const demoMark = "RUNG_DEMO=1"

// Announce says which model answers. A demo says so once, not in every scene.
func (s Session) Announce(lines ...string) {
	for _, line := range lines {
		if !slices.Contains(s.Env, demoMark) {
			fmt.Fprintln(s.Err, line)
		}
	}
}

func (c Chapter) playScene(ctx context.Context, scene Scene, s Session) error {
	if scene.Playground {
		if err := c.Playground(s.Dir); err != nil {
			return err
		}
	}
	for name, content := range scene.Files {
		path := filepath.Join(s.Dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(content), 0o666); err != nil {
			return err
		}
	}
	if err := c.parse(scene.Args, &s); err != nil {
		return err
	}
	if len(scene.Args) > 0 {
		fmt.Fprintln(s.Out, "(flags:", quoted(scene.Args)+")")
	}
	s.In = echo(strings.NewReader(strings.Join(scene.Type, "\n")), s.Out)
	run := c.Run
	if scene.Do != nil {
		run = scene.Do
	}
	if err := run(ctx, s); err != nil {
		report(s.Out, err)
	}
	for _, name := range scene.Show {
		if data, err := os.ReadFile(filepath.Join(s.Dir, name)); err == nil {
			fmt.Fprintf(s.Out, "(%s holds %q)\n", name, data)
		} else {
			fmt.Fprintf(s.Out, "(%s does not exist)\n", name)
		}
	}
	if scene.Moral != "" {
		fmt.Fprintln(s.Out, "--", scene.Moral)
	}
	return nil
}

func quoted(args []string) string {
	words := slices.Clone(args)
	for i, word := range words {
		if strings.ContainsAny(word, " *(") {
			words[i] = `"` + word + `"`
		}
	}
	return strings.Join(words, " ")
}

// scratch returns a new folder by its real path, which on macOS is not the one handed out.
func scratch(prefix string) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// echo does for piped input what a terminal does for typing: it shows each
// line at the moment when the program takes it.
func echo(in io.Reader, out io.Writer) io.Reader {
	return &echoReader{in: bufio.NewReader(in), out: out}
}

type echoReader struct {
	in   *bufio.Reader
	out  io.Writer
	rest string
}

func (e *echoReader) Read(p []byte) (int, error) {
	if e.rest == "" {
		line, err := e.in.ReadString('\n')
		if line == "" {
			return 0, err
		}
		e.rest = strings.TrimRight(line, "\r\n") + "\n"
		fmt.Fprint(e.out, e.rest)
	}
	n := copy(p, e.rest)
	e.rest = e.rest[n:]
	return n, nil
}
