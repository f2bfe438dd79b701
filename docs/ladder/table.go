package main

import (
	"fmt"
	"strings"
)

const (
	opening = "<!-- ladder -->\n"
	closing = "<!-- end of ladder -->"
	skipped = "skipped: it needs the sandbox, and bubblewrap does not work here"
)

// marks differ in shape as well as in colour.
func (r result) marks() []string {
	var marks []string
	for _, c := range r.cells {
		if c.failure == nil {
			marks = append(marks, "✅")
		} else {
			marks = append(marks, "❌")
		}
	}
	return marks
}

// rewrite returns the page with a fresh table between its markers. A skipped
// row keeps the line that it had, so the page does not depend on the machine.
func rewrite(page string, results []result) (string, error) {
	before, rest, opened := strings.Cut(page, opening)
	old, after, closed := strings.Cut(rest, closing)
	if !opened || !closed {
		return "", fmt.Errorf("README.md needs the lines %s and %s around the table", strings.TrimSpace(opening), closing)
	}
	var table strings.Builder
	table.WriteString("| What goes wrong | 1 | 2 | 3 | 4 | 5 | 6 | final |\n|---|" + strings.Repeat(":-:|", len(stages())) + "\n")
	for _, r := range results {
		label := "| [" + r.name + "](" + strings.Replace(r.mend, "#", "/README.md#", 1) + ")"
		if r.sandbox {
			label += " (skipped where there is no sandbox)"
		}
		cells := " | " + strings.Join(r.marks(), " | ") + " |"
		if r.cells == nil {
			cells = " |" + strings.Repeat(" skipped |", len(stages()))
			if _, kept, ok := strings.Cut(old, label); ok {
				cells, _, _ = strings.Cut(kept, "\n")
			}
		}
		table.WriteString(label + cells + "\n")
	}
	return before + opening + "\n" + table.String() + "\n" + closing + after, nil
}

// summary is the table for a terminal.
func summary(results []result) string {
	var b strings.Builder
	b.WriteString("1  2  3  4  5  6  final\n")
	for _, r := range results {
		if r.cells == nil {
			fmt.Fprintf(&b, "%20s  %s (%s)\n", "", r.name, skipped)
		} else {
			fmt.Fprintf(&b, "%s  %s\n", strings.Join(r.marks(), " "), r.name)
		}
	}
	return b.String()
}

// explain gives each verdict with its reason, and what the agent printed.
func explain(results []result) string {
	var b strings.Builder
	for _, r := range results {
		fmt.Fprintf(&b, "\n== %s\n", r.name)
		if r.cells == nil {
			fmt.Fprintln(&b, skipped)
		}
		for i, c := range r.cells {
			fmt.Fprintf(&b, "%s %s", r.marks()[i], stages()[i])
			if c.failure != nil {
				fmt.Fprintf(&b, ": %v", c.failure)
			}
			fmt.Fprintf(&b, "\n    %s\n", strings.ReplaceAll(strings.TrimSpace(c.output), "\n", "\n    "))
		}
	}
	return b.String()
}
