package checkpoint

import (
	"context"
	"maps"
	"slices"
)

// A move takes one path from how the agent left it to how the agent found it.
type move struct {
	path     string
	from, to state
	found    entry // what is there now
	partly   bool  // to is an edit that the user made between two calls
	unsure   bool
}

// plan returns, in path order, the moves that take back some turns. Whatever
// it leaves alone goes in the report. It saves each file that it looks at.
func (w *workspace) plan(ctx context.Context, u *undo, turns []int64, report *Report) ([]move, error) {
	report.Session = u.session
	byPath, err := w.changesOf(turns)
	if err != nil {
		return nil, err
	}
	disk := w.scanner(ctx)
	var moves []move
	for _, path := range slices.Sorted(maps.Keys(byPath)) {
		m, ok := join(byPath[path], report)
		if !ok {
			continue
		}
		if m.found, err = disk.lookFor(m); err != nil {
			return nil, err
		}
		switch {
		case m.found.state == m.from, u.half && m.underWay():
			moves = append(moves, m)
		case m.found.state != m.to:
			report.kept(path)
		}
	}
	moves = disk.possible(moves, report)
	return moves, w.haveAll(moves)
}

// join adds up the changes that one or more calls made to a path, and reports
// whether there is anything to take back.
func join(changes []change, report *Report) (m move, ok bool) {
	var ended int64
	for _, c := range changes {
		switch {
		case !c.before.covered() || !c.after.covered():
			report.uncovered(c.path, max(c.before.kind, c.after.kind))
			continue
		case c.doubt == later:
			report.kept(c.path)
			continue
		case c.ended < ended: // it ran inside a call that is already counted
			continue
		case ended == 0:
			m.path, m.to = c.path, c.before
		case c.began > ended && c.before != m.from && c.before != m.to:
			m.to, m.partly = c.before, true // going back further would lose the user's edit
		}
		m.from, ended = c.after, c.ended
		m.unsure = m.unsure || c.doubt == unsure
	}
	if m.partly && m.from == m.to {
		report.kept(m.path)
	}
	return m, m.from != m.to
}
