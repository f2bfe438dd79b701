package main

import (
	"fmt"
	"path/filepath"
	"slices"
)

// Progress is a few one-line notes in a folder that git ignores. Losing it loses no work.
func (c *course) state(names ...string) string {
	return filepath.Join(c.root, ".learn", filepath.Join(names...))
}

func (c *course) note(text string, names ...string) error {
	if err := writeFile(c.state(names...), []byte(text)); err != nil {
		return fmt.Errorf("cannot save your progress: %w", err)
	}
	return nil
}

// done reports whether the files, as they are now, have passed.
func (c *course) done(e exercise) bool { return readText(c.state(e.id, "passed")) == e.digest(e.dir) }

// current is the exercise that a command means when it names none.
func (c *course) current() (exercise, bool) {
	for _, e := range c.exercises {
		if e.dir == c.cwd {
			return e, true
		}
	}
	return c.next()
}

// next looks on from the exercise last worked on, so a latecomer is not sent back to chapter 1.
func (c *course) next() (exercise, bool) {
	last := readText(c.state("last"))
	from := max(0, slices.IndexFunc(c.exercises, func(e exercise) bool { return e.id == last }))
	for _, e := range slices.Concat(c.exercises[from:], c.exercises[:from]) {
		if !c.done(e) {
			return e, true
		}
	}
	return exercise{}, false
}

func (c *course) list() error {
	chapter := 0
	for _, e := range c.exercises {
		if e.chapter != chapter {
			chapter = e.chapter
			heading := submatch(`^# (.+)`, readText(filepath.Join(e.dir, "..", "..", "README.md")))
			c.say("%s", c.bold(heading))
		}
		mark, remark := c.faint("·"), ""
		if c.done(e) {
			mark = c.good()
		} else if !e.untouched() {
			mark, remark = "~", "in progress"
		}
		c.say("  %s %s  %-52s %s  %s", mark, e.id, e.title, c.faint(fmt.Sprintf("%2d min", e.minutes)), remark)
	}
	c.say("")
	c.pointOn()
	c.say("\n%s", c.faint("Also: watch, hint, solution, reset, run, preflight. \""+c.self()+" help\" explains them."))
	return nil
}

// pointOn shows how far the learner has come, and what to do next.
func (c *course) pointOn() {
	done := 0
	for _, e := range c.exercises {
		if c.done(e) {
			done++
		}
	}
	c.say("%s %d of %d\n", c.bar(done, len(c.exercises)), done, len(c.exercises))
	e, ok := c.next()
	if !ok {
		c.say("That is all of them. You have built every part of a coding agent.")
		return
	}
	c.say("Next: %s (about %d minutes)", c.bold(e.id+" "+e.title), e.minutes)
	c.locate(e)
	c.say("  then  %s check %s", c.self(), e.id)
}

func (c *course) locate(e exercise) {
	c.say("  read  %s", c.here(e.shown+"/README.md"))
	for _, name := range e.files {
		c.say("  edit  %s", c.here(e.shown+"/"+name))
	}
}
