// Ladder runs things that go wrong in real use against every chapter's agent
// and the finished one, and rewrites the table in README.md with what happened.
//
//	go run ./docs/ladder                  # rewrite the table
//	go run ./docs/ladder -why "kill -9"   # see how each agent fares in one row
//
// The agents are black boxes. Each run has a scratch folder, a clean
// environment and a scripted provider on the loopback interface.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

func main() {
	why := flag.String("why", "", "run only the rows whose names hold this `text`, show each agent's output, and write nothing")
	flag.Parse()
	if err := run(*why); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(why string) error {
	if flag.NArg() > 0 {
		return fmt.Errorf("%q is not a flag; to run one row, give -why TEXT", flag.Arg(0))
	}
	chosen := slices.DeleteFunc(rows(), func(r row) bool {
		return !strings.Contains(strings.ToLower(r.name), strings.ToLower(why))
	})
	if len(chosen) == 0 {
		return fmt.Errorf("no row's name holds %q; README.md lists them", why)
	}
	root, err := findRoot()
	if err != nil {
		return err
	}
	bin, err := os.MkdirTemp("", "rung-ladder-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(bin)

	fmt.Println("Building the agents...")
	agents, err := build(root, bin)
	if err != nil {
		return err
	}
	fmt.Println("Running them...")
	results, err := climb(chosen, agents, haveSandbox())
	if err != nil {
		return err
	}
	if why != "" {
		fmt.Print(explain(results))
		return nil
	}
	fmt.Print(summary(results))

	readme := filepath.Join(root, "README.md")
	old, err := os.ReadFile(readme)
	if err != nil {
		return err
	}
	fresh, err := rewrite(string(old), results)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(readme, []byte(fresh), 0o666), audit(results))
}

func findRoot() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.work")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("there is no go.work here or above; run this in the repository")
}
