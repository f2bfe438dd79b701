package checkpoint

import "math"

// A change is what one call did to one path.
type change struct {
	path          string // from the workspace, with slashes; absolute if outside it
	before, after state
	doubt         doubt
	began, ended  int64 // the call's, by the store's clock
}

// An identity follows a file through a rename. The inode alone would not do,
// since a deleted file's is soon given to a new one.
type identity struct{ inode, mtime int64 }

type comparison struct {
	crash   *crash // nil if the call ended in the usual way
	changes []change
	seen    map[string]int
	// vanished holds what was not saved and is gone. If it has only moved, as in
	// "mv .git old", then removing the "new" path would remove the only copy.
	vanished map[identity]kind
}

// compare returns the differences between two snapshots with the same roots.
func compare(before, after *entry, crash *crash) []change {
	c := comparison{crash: crash, vanished: map[identity]kind{}}
	for range 2 { // a path may come before the one that it was moved from
		c.changes, c.seen = nil, map[string]int{}
		c.kids(".", before, after, math.MaxInt64)
		if len(c.vanished) == 0 {
			break
		}
	}
	return c.changes
}

// kids takes the ctime of the nearest folder that still exists.
func (c *comparison) kids(dir string, before, after *entry, ctime int64) {
	if before.listing == after.listing {
		return
	}
	none := &entry{}
	for i := range before.kids {
		if b := &before.kids[i]; after.kid(b.name) == nil {
			c.path(joinPath(dir, b.name), b, none, ctime)
		}
	}
	for i := range after.kids {
		a := &after.kids[i]
		b := before.kid(a.name)
		if b == nil {
			b = none
		}
		at := a.stamp.ctime
		// What is moved along with its folder keeps its old ctime.
		if a.kind == absent || before.kind != folder && c.crash != nil && at < c.crash.began {
			at = ctime
		}
		c.path(joinPath(dir, a.name), b, a, at)
	}
}

func (c *comparison) path(path string, b, a *entry, ctime int64) {
	if why, moved := c.vanished[identity{a.stamp.inode, a.stamp.mtime}]; moved && a.kind != absent && a.stamp != b.stamp {
		a = &entry{state: state{kind: why}, stamp: a.stamp}
	}
	if !b.covered() || !a.covered() {
		if !b.covered() && a.stamp.inode != b.stamp.inode {
			c.vanished[identity{b.stamp.inode, b.stamp.mtime}] = b.kind
		}
		// Nothing is known of what is below, so nothing is claimed. The stamp of a
		// folder that was left out both times says too little to be worth reporting.
		lostSight := b.kind == folder && a.kind == excess
		stillShut := b.isDir && a.isDir && b.kind == a.kind
		if lostSight || a.stamp != b.stamp && !stillShut {
			c.add(change{path: path, before: b.state, after: a.state})
		}
		return
	}
	if b.state != a.state && path != "." {
		c.add(change{path: path, before: b.state, after: a.state, doubt: c.crash.doubt(a.kind, ctime)})
	}
	c.kids(path, b, a, ctime)
}

// add keeps the better record of a path that was both declared and in the tree.
func (c *comparison) add(ch change) {
	if i, seen := c.seen[ch.path]; !seen {
		c.seen[ch.path] = len(c.changes)
		c.changes = append(c.changes, ch)
	} else if ch.before.covered() && ch.after.covered() {
		c.changes[i] = ch
	}
}

// matters is false for a new cache or build folder, which alone is no reason
// for a turn to stand between the user and the last real change.
func (c change) matters() bool { return c.before.kind != absent || c.after.kind != ignored }
