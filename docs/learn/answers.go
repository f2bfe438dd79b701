package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

func (e exercise) hints() []string {
	return strings.Split("\n"+readText(e.answer("hints.md")), "\n## ")[1:]
}

// hint repeats the hints given so far, and adds one.
func (c *course) hint(e exercise) error {
	hints := e.hints()
	given, _ := strconv.Atoi(readText(c.state(e.id, "hints")))
	given = min(max(given, 0)+1, len(hints))
	c.say("%s\n", c.bold(e.id+" "+e.title))
	for i, hint := range hints[:given] {
		heading, text, _ := strings.Cut(hint, "\n")
		c.say("%s\n\n%s\n", c.bold(fmt.Sprintf("Hint %d of %d: %s", i+1, len(hints), heading)), strings.Trim(text, "\n"))
	}
	if given < len(hints) {
		c.say("%s", c.faint("Ask again for the next."))
	} else {
		c.say("That was the last. After it comes: %s solution %s", c.self(), e.id)
	}
	return errors.Join(c.note(strconv.Itoa(given), e.id, "hints"), c.note(e.id, "last"))
}

func (c *course) solution(e exercise) error {
	for _, name := range filesIn(e.answer("solution")) {
		c.say("%s\n\n%s", c.bold("== "+e.shown+"/.answers/solution/"+name), readText(filepath.Join(e.answer("solution"), name)))
	}
	c.say("%s", c.faint("This is one good answer among many. Your files are as you left them."))
	return nil
}

// reset overwrites nothing until the copy is safe, and never an earlier copy.
func (c *course) reset(e exercise) error {
	if e.untouched() {
		c.say("%s is as it started. There is nothing to reset.", e.id)
		return nil
	}
	var kept string
	for n := 1; kept == "" || exists(c.state(e.id, kept)); n++ {
		kept = "attempt-" + strconv.Itoa(n)
	}
	present := slices.DeleteFunc(slices.Clone(e.files), func(name string) bool { return !exists(filepath.Join(e.dir, name)) })
	if err := copyFiles(c.state(e.id, kept), e.dir, present); err != nil {
		return fmt.Errorf("nothing was reset, because your work could not be copied: %w", err)
	}
	if len(present) > 0 {
		c.say("Your work is kept in %s", c.state(e.id, kept))
	}
	if err := copyFiles(e.dir, e.answer("starter"), e.files); err != nil {
		return err
	}
	c.say("%s is as it started.", e.id)
	return errors.Join(c.note("0", e.id, "hints"), c.note(e.id, "last"))
}
