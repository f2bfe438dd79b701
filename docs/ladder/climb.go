package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// stages returns the folder of each column's agent.
func stages() []string {
	return []string{"ch01-map", "ch02-loop", "ch03-tools", "ch04-safety", "ch05-persistence", "ch06-testing", "final"}
}

type agent struct{ program, help string }

// offers reports whether the agent's help lists a flag, given as "-name", or a command.
func (a agent) offers(word string) bool {
	pattern := regexp.QuoteMeta(word)
	if strings.HasPrefix(word, "-") {
		pattern = `(-\w, )?-?` + pattern
	}
	return regexp.MustCompile(`(?m)^ +` + pattern + `\s`).MatchString(a.help)
}

// build puts each stage's program in bin.
func build(root, bin string) ([]agent, error) {
	if runtime.GOOS == "windows" {
		return nil, errors.New("the ladder needs sh and signals; on Windows, run it in WSL")
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", bin)
	for _, stage := range stages() {
		cmd.Args = append(cmd.Args, "./"+stage)
	}
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the agents: %w\n%s", err, out)
	}
	var agents []agent
	for _, stage := range stages() {
		cmd := exec.Command(filepath.Join(bin, stage), "--help")
		cmd.Dir, cmd.Env = bin, []string{"HOME=" + bin, "RUNG_HOME=" + bin}
		help, err := cmd.CombinedOutput()
		if err != nil {
			return nil, fmt.Errorf("%s --help: %w\n%s", stage, err, help)
		}
		agents = append(agents, agent{cmd.Path, string(help)})
	}
	return agents, nil
}

// haveSandbox asks the machine and not the agents, so that a broken sandbox is red and not skipped.
func haveSandbox() bool {
	return exec.Command("bwrap", "--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "true").Run() == nil
}

// A result has a cell for each stage, or none if the row was skipped.
type result struct {
	row
	cells []cell
}

type cell struct {
	failure error // nil is green
	output  string
}

// climb tries every row on every agent. Its error means that a trial could not be set up.
func climb(rows []row, agents []agent, sandbox bool) ([]result, error) {
	if signal.Ignored(os.Interrupt) {
		// As in a shell's background job. The agents would inherit that, and not hear Ctrl-C.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	results := make([]result, len(rows))
	faults := make([]error, len(rows)*len(agents))
	slots := make(chan struct{}, 4)
	var wg sync.WaitGroup
	for i, r := range rows {
		results[i].row = r
		if r.sandbox && !sandbox {
			continue
		}
		results[i].cells = make([]cell, len(agents))
		for j, a := range agents {
			slots <- struct{}{}
			wg.Go(func() {
				defer func() { <-slots }()
				results[i].cells[j], faults[i*len(agents)+j] = try(r, a)
			})
		}
	}
	wg.Wait()
	return results, errors.Join(faults...)
}

// audit demands that each row be red before the chapter that it links to, and green from there on.
func audit(results []result) error {
	var faults []error
	for _, r := range results {
		mender, passed := slices.Index(stages(), r.stage()), ""
		for i, c := range r.cells {
			stage := stages()[i]
			switch {
			case c.failure == nil && i < mender && passed == "":
				faults = append(faults, fmt.Errorf("%q links to %s, but %s passes already", r.name, r.stage(), stage))
			case c.failure != nil && passed != "":
				faults = append(faults, fmt.Errorf("%q: %s has lost what %s had: %w\n%s", r.name, stage, passed, c.failure, c.output))
			case c.failure != nil && i == mender:
				faults = append(faults, fmt.Errorf("%q: %s does not mend it: %w\n%s", r.name, stage, c.failure, c.output))
			}
			if c.failure == nil {
				passed = stage
			}
		}
	}
	return errors.Join(faults...)
}

func (r row) stage() string {
	stage, _, _ := strings.Cut(r.mend, "#")
	return stage
}
