package main

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// concerns returns the reasons to ask before running line. With none, it runs.
func concerns(line string, rules []string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return []string{"it does not parse: " + err.Error()}
	}
	// TODO: judge each statement. Until then, everything asks.
	return []string{fmt.Sprintf("nobody has held its statements (%d) to the rules %q", len(file.Stmts), rules)}
}
