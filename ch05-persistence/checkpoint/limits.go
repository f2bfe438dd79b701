package checkpoint

import (
	"errors"
	"time"
)

const (
	maxFile   = 16 << 20
	smallFile = 256 << 10
)

var errTooMuch, errTooSlow = errors.New("too much"), errors.New("too slow")

// limits bound one snapshot, so that a call in a home folder does not stall.
type limits struct {
	names int
	bytes int64
	// patience is the time to list folders, and as much again to read files.
	// Once it has run out, waiting as long at every call would be the stall.
	patience, shortPatience time.Duration
}

func defaultLimits(quota int64) limits {
	return limits{names: 100_000, bytes: quota / 8, patience: 2500 * time.Millisecond, shortPatience: 400 * time.Millisecond}
}

// A budget is what is left of the limits. The look after a call is charged
// only for what is new, since it must see all that the look before it saw.
type budget struct {
	left            limits
	began, deadline time.Time
	timedOut        bool
	omitted         []string
}

func (l limits) budget() budget {
	b := budget{left: l, began: time.Now()}
	b.restartClock()
	return b
}

func (b *budget) restartClock() { b.deadline = time.Now().Add(b.left.patience) }

func (b *budget) omit(j *job, why error) {
	j.e.leaveOut(excess)
	b.omitted = append(b.omitted, display(j.path, j.e.isDir))
	b.timedOut = b.timedOut || errors.Is(why, errTooSlow)
}

// late reports whether it is too late to take j up.
func (s *scanner) late(j *job) bool { return !s.watched(j) && !time.Now().Before(s.deadline) }

// nameCost is what a folder with n entries takes from the budget.
func (s *scanner) nameCost(j *job, n int) int {
	if s.watched(j) {
		return max(n-len(j.old.kids), 0)
	}
	return n
}

// affordFile charges for a file, or leaves it out.
func (s *scanner) affordFile(j *job) bool {
	cost := j.e.stamp.size
	if s.watched(j) && j.old.kind != folder {
		cost = max(cost-j.old.stamp.size, 0)
	}
	switch {
	case cost > s.left.bytes:
		s.omit(j, errTooMuch)
	case !j.reuse() && s.late(j):
		s.omit(j, errTooSlow)
	default:
		s.left.bytes -= cost
	}
	return j.e.covered()
}
