package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"
)

func (c *course) check(ctx context.Context, e exercise) error {
	c.say("%s\n", c.bold(e.id+" "+e.title))
	digest := e.digest(e.dir) // before the check, since the files may be saved again during it
	v, err := judge(ctx, e.dir)
	if err != nil {
		return err
	}
	c.show(v)
	if !v.passed {
		digest = ""
	}
	if err := errors.Join(c.note(digest, e.id, "passed"), c.note(e.id, "last")); err != nil {
		return err
	}
	if !v.passed {
		c.say("\nNot yet.")
		c.locate(e)
		c.say("  help  %s hint %s", c.self(), e.id)
		return errShown
	}
	c.say("\n%s", c.bold(e.id+" is done."))
	if exists(filepath.Join(e.dir, "main.go")) {
		c.say("  see it at work     %s run %s -playground", c.self(), e.id)
	}
	c.say("  compare with ours  %s solution %s\n", c.self(), e.id)
	c.pointOn()
	return nil
}

// show explains only the first few failures: one mistake often causes many.
func (c *course) show(v verdict) {
	if v.broken != "" {
		c.say("%s It does not build:\n%s", c.bad(), indent(v.broken))
	}
	explained := 0
	for _, p := range v.points {
		if p.passed {
			c.say("%s %s", c.good(), p.name)
			continue
		}
		c.say("%s %s", c.bad(), p.name)
		if p.reason != "" && explained < 3 {
			c.say("%s", indent(p.reason))
			explained++
		}
	}
}

// watch checks at every save. After a pass it goes on to the next exercise.
func (c *course) watch(ctx context.Context, e exercise) error {
	for {
		c.clear()
		before := snapshot(e.dir)
		if err := c.check(ctx, e); err != nil && !errors.Is(err, errShown) {
			return err
		}
		next, more := c.next()
		if !more {
			return nil
		}
		nextBefore := snapshot(next.dir)
		c.say("\n%s", c.faint("Watching. Save a file to check it; Ctrl-C stops."))
		for snapshot(e.dir) == before {
			if snapshot(next.dir) != nextBefore {
				e = next
				break
			}
			select {
			case <-ctx.Done():
				return nil
			case <-time.After(250 * time.Millisecond):
			}
		}
	}
}

// snapshot changes whenever a file in dir is saved. Editors' hidden files do not count.
func snapshot(dir string) (stamps string) {
	for _, name := range filesIn(dir) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Name()[0] != '.' {
			stamps += name + info.ModTime().String() + readText(filepath.Join(dir, name))
		}
	}
	return stamps
}
