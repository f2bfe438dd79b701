// Record compares all that programs may rely on with the record of it, and
// fails if anything has gone, changed, or not been written down. Run it from
// the repository's root:
//
//	go run ./docs/record        # check
//	go run ./docs/record -add   # write down what is new
//
// The record has one fact a line, so a break is a line that is no longer true.
package main

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const repository = "github.com/rung/rung/"

func main() {
	add := flag.Bool("add", false, "write down what is new")
	flag.Parse()
	if err := checkAll(*add); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

func checkAll(add bool) error {
	if _, err := os.Stat("go.work"); err != nil {
		return fmt.Errorf("run this from the repository's root: %w", err)
	}
	scratch, err := os.MkdirTemp("", "rung-record-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	built, err := build(scratch)
	if err != nil {
		return err
	}
	var errs []error
	for name, list := range map[string]func() ([]string, error){
		"go.txt": func() ([]string, error) { return goFacts(".", "work") }, "commands.txt": built.commandFacts, "http.txt": built.httpFacts,
	} {
		facts, err := list()
		if err == nil {
			err = check(filepath.Join("docs", "record", name), facts, add)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// check never takes a line out of the record: that is a break, and has to be done by hand.
func check(path string, facts []string, add bool) error {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	facts = slices.Compact(slices.Sorted(slices.Values(facts)))
	if broken := missing(recorded, facts); len(broken) > 0 {
		return fmt.Errorf("%s promises these, and they no longer hold:\n  %s", path, strings.Join(broken, "\n  "))
	}
	if add {
		return os.WriteFile(path, []byte(strings.Join(facts, "\n")+"\n"), 0o666)
	}
	if added := missing(facts, recorded); len(added) > 0 {
		return fmt.Errorf("%s lacks these. If they are worth keeping for ever, run go run ./docs/record -add:\n  %s", path, strings.Join(added, "\n  "))
	}
	return nil
}

func missing(lines, from []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(from, line) })
}

func output(cmd *exec.Cmd) (string, error) {
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(cmd.Args, " "), err, &stderr)
	}
	return string(out), nil
}
