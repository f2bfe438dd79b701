package checkpoint

import (
	"errors"
	"io"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

const maxTogether = 256

// listSome lists the first folders in the queue, and returns how many. Those
// that the last snapshot held are listed side by side. Any other goes alone,
// since it may be huge. The budget is spent in the queue's order either way.
func (s *scanner) listSome(queue []job) (n int) {
	for n < min(len(queue), maxTogether) && queue[n].old != nil && queue[n].old.kind == folder {
		n++
	}
	queue = queue[:max(n, 1)]
	errs := make([]error, len(queue))
	var next atomic.Int64
	work := func() {
		for i := next.Add(1) - 1; i < int64(len(queue)); i = next.Add(1) - 1 {
			errs[i] = s.list(&queue[i])
		}
	}
	var others sync.WaitGroup
	for range min(n, runtime.GOMAXPROCS(0), 8) - 1 {
		others.Go(work)
	}
	work()
	others.Wait()
	for i := range queue {
		s.admit(&queue[i], errs[i])
	}
	return len(queue)
}

// list fills in a folder's entries. It changes nothing but j.
func (s *scanner) list(j *job) error {
	if s.late(j) {
		return errTooSlow
	}
	dir, err := openSame(s.abs(j.path), j.e)
	if err != nil {
		return err
	}
	defer dir.Close()
	names, err := s.names(j, dir)
	if err != nil {
		return err
	}
	if j.rules != nil {
		j.rules = new(j.rules.Enter(dir.Name(), names))
	}
	j.e.kids = make([]entry, len(names))
	for i, name := range names {
		if i%256 == 255 && s.late(j) {
			return errTooSlow
		}
		e := &j.e.kids[i]
		e.name = name
		mode, stamp, err := lstat(dir, name)
		switch e.set(mode, stamp); {
		case err != nil:
			e.fail(err)
		case isRepository(name):
			e.leaveOut(private)
		case j.rules != nil && j.rules.Ignore(name, e.isDir) && !s.watched(&job{old: j.old.kid(name)}):
			e.leaveOut(ignored)
		}
	}
	return nil
}

// names stops reading as soon as there are too many.
func (s *scanner) names(j *job, dir *os.File) (names []string, err error) {
	for {
		more, err := dir.Readdirnames(4096)
		names = append(names, more...)
		switch {
		case s.nameCost(j, len(names)-len(s.skip)) > s.left.names:
			return nil, errTooMuch
		case errors.Is(err, io.EOF):
			slices.Sort(names)
			return slices.DeleteFunc(names, func(name string) bool {
				return len(s.skip) > 0 && slices.Contains(s.skip, joinPath(j.path, name))
			}), nil
		case err != nil:
			return nil, err
		case s.late(j):
			return nil, errTooSlow
		}
	}
}

// admit charges for a folder that has been listed, and queues what is in it.
func (s *scanner) admit(j *job, err error) {
	cost := s.nameCost(j, len(j.e.kids))
	switch {
	case errors.Is(err, errTooMuch) || errors.Is(err, errTooSlow) || cost > s.left.names:
		s.omit(j, err)
	case err != nil:
		j.e.fail(err)
	default:
		s.left.names -= cost
	}
	for i := range j.e.kids {
		kid := job{path: joinPath(j.path, j.e.kids[i].name), e: &j.e.kids[i], rules: j.rules}
		if j.old != nil && i < len(j.old.kids) && j.old.kids[i].name == kid.e.name {
			kid.old = &j.old.kids[i] // as it nearly always is
		} else {
			kid.old = j.old.kid(kid.e.name)
		}
		s.queue(kid)
	}
}
