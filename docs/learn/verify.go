package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// verify tests the exercises themselves.
func (c *course) verify(ctx context.Context, args []string) error {
	pristine := false
	var chosen []exercise
	for _, arg := range args {
		chapter := slices.DeleteFunc(slices.Clone(c.exercises), func(e exercise) bool { return strconv.Itoa(e.chapter) != arg })
		if arg == "-pristine" || arg == "--pristine" {
			pristine = true
		} else if len(chapter) > 0 {
			chosen = append(chosen, chapter...)
		} else if e, err := c.find(arg); err == nil {
			chosen = append(chosen, e)
		} else {
			return err
		}
	}
	if chosen == nil {
		chosen = c.exercises
	}
	if len(chosen) == 0 {
		return errors.New("there are no exercises to verify")
	}

	// Workers take the trials in order, so the report grows from the top.
	trials := make([][]chan error, len(chosen))
	var jobs []func()
	for i, e := range chosen {
		for _, answer := range e.answers() {
			result := make(chan error, 1)
			trials[i] = append(trials[i], result)
			jobs = append(jobs, func() { result <- e.try(ctx, answer) })
		}
	}
	go func() {
		slots := make(chan struct{}, runtime.GOMAXPROCS(0))
		for _, job := range jobs {
			slots <- struct{}{}
			go func() { job(); <-slots }()
		}
	}()

	var outcome error
	for i, e := range chosen {
		err := e.shape(pristine)
		for _, result := range trials[i] {
			err = errors.Join(err, <-result)
		}
		switch {
		case ctx.Err() != nil:
			outcome = ctx.Err()
		case err != nil:
			c.say("%s %s %s\n%s", c.bad(), e.id, e.title, indent(err.Error()))
			outcome = errShown
		default:
			c.say("%s %s %s %s", c.good(), e.id, e.title, c.faint(fmt.Sprintf("(wrong answers caught: %d)", len(trials[i])-2)))
		}
	}
	return outcome
}

func (e exercise) answers() []string {
	wrong, _ := fs.Glob(os.DirFS(e.answer("")), "wrong-*")
	return append([]string{"solution", "starter"}, wrong...)
}

// shape reports what an exercise lacks.
func (e exercise) shape(pristine bool) (err error) {
	need := func(ok bool, complaint string) {
		if !ok {
			err = errors.Join(err, errors.New(complaint))
		}
	}
	need(e.title != "" && e.minutes > 0, `README.md must start with "# Title" and a line such as "About 20 minutes."`)
	need(len(e.hints()) > 0, `.answers/hints.md needs hints, each under a "## " heading`)
	need(len(e.answers()) > 2, ".answers needs a wrong-NAME folder")
	need(!pristine || e.untouched(), "the learner's files differ from .answers/starter; make them the same")
	return err
}

// try judges an answer in a copy of the exercise. The copy is a folder beside the
// real one, not a build overlay, because a check may read files or run Go itself.
func (e exercise) try(ctx context.Context, answer string) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	files := filesIn(e.answer(answer))
	if len(files) == 0 {
		return fmt.Errorf(".answers/%s has no files", answer)
	}
	dir, err := os.MkdirTemp(filepath.Dir(e.dir), "_verify-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	fixed := slices.DeleteFunc(filesIn(e.dir), func(name string) bool { return name == "README.md" || slices.Contains(e.files, name) })
	if err := errors.Join(copyFiles(dir, e.dir, fixed), copyFiles(dir, e.answer("starter"), e.files), copyFiles(dir, e.answer(answer), files)); err != nil {
		return err
	}
	v, err := judge(ctx, dir)
	switch {
	case err != nil:
		return err
	case v.broken != "":
		return fmt.Errorf("%s does not build:\n%s", answer, indent(v.broken))
	case v.passed && answer != "solution":
		return fmt.Errorf("%s passes the check, and must not", answer)
	case !v.passed && answer == "solution":
		var reasons strings.Builder
		for _, p := range v.failures() {
			fmt.Fprintf(&reasons, "\n%s\n%s", p.name, indent(p.reason))
		}
		return fmt.Errorf("solution fails the check:%s", &reasons)
	}
	return nil
}
