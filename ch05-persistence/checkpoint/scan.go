package checkpoint

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/rung/rung/internal/ignore"
)

// A scanner takes one snapshot. It first lists folders, breadth first, then
// reads the files whose stamp is new, small ones first. So if the budget runs
// out, what it leaves out is what is deepest and largest.
type scanner struct {
	*workspace
	budget
	ctx context.Context
	err error

	// again says that this is the look after a call. It covers just what the
	// look before did, and what is new, whatever has happened to .gitignore.
	again bool

	folders, small, big []job
	retry               []job // files that did not fit last time, and must not crowd out those that did
	scratch             []byte
	areFolders          map[string]bool
	listings            map[string]map[string]bool
}

// A job is an entry to fill in.
type job struct {
	path   string
	e, old *entry        // old is the same path in the last snapshot, or nil
	rules  *ignore.Rules // of the parent; nil in a new folder that a call declared
}

func (w *workspace) scanner(ctx context.Context) *scanner {
	return &scanner{workspace: w, budget: w.limits.budget(), ctx: ctx,
		areFolders: map[string]bool{}, listings: map[string]map[string]bool{}}
}

func (s *scanner) failure() error { return cmp.Or(s.err, context.Cause(s.ctx)) }

func (s *scanner) scan(roots []string, old *entry) (*entry, error) {
	top := &entry{state: state{kind: folder}, kids: make([]entry, len(roots))}
	for i, root := range roots {
		top.kids[i].name = root
		s.root(job{path: root, e: &top.kids[i], old: old.kid(root)})
	}
	for done := 0; done < len(s.folders) && s.failure() == nil; {
		done += s.listSome(s.folders[done:])
	}
	s.restartClock()
	slices.SortStableFunc(s.retry, func(a, b job) int { return cmp.Compare(a.e.stamp.size/smallFile, b.e.stamp.size/smallFile) })
	for _, j := range slices.Concat(s.small, s.big, s.retry) {
		if s.failure() == nil && s.affordFile(&j) && !j.reuse() {
			s.read(&j)
		}
	}
	if err := s.failure(); err != nil {
		return nil, err
	}
	for _, j := range slices.Backward(s.folders) {
		s.seal(j)
	}
	s.seal(job{e: top, old: old})
	return top, cmp.Or(s.err, s.store.flush())
}

// seal saves a folder's listing, once all that is below it has been sealed.
func (s *scanner) seal(j job) {
	if j.e.kind != folder {
		return
	}
	s.scratch = appendListing(s.scratch[:0], j.e.kids)
	if j.e.listing = sha256.Sum256(s.scratch); j.old == nil || j.old.listing != j.e.listing {
		s.err = cmp.Or(s.err, s.store.put(j.e.listing, slices.Clone(s.scratch)))
	}
}

// root takes up a path whether git ignores it or not: the call named it.
func (s *scanner) root(j job) {
	if !s.stat(j.e) {
		return
	}
	if j.e.kind == folder && (!s.again || j.old.kind == folder) {
		j.rules = new(ignore.Above(s.abs(j.path), s.dir))
	}
	s.queue(j)
}

// stat fills in an entry whose name is a whole path, and reports whether it exists.
func (s *scanner) stat(e *entry) bool {
	if !filepath.IsAbs(e.name) && !s.isFolder(path.Dir(e.name)) {
		return false
	}
	mode, stamp, err := lstat(nil, s.abs(e.name))
	switch e.set(mode, stamp); {
	case err != nil:
		e.fail(err)
	case filepath.IsAbs(e.name):
		e.leaveOut(outside)
	case s.isPrivate(e.name):
		e.leaveOut(private)
	}
	return e.kind != absent
}

// isFolder reports whether rel can be reached without following a link. If it
// cannot tell, it says yes, and the look inside then fails as unreadable.
func (s *scanner) isFolder(rel string) bool {
	is, known := s.areFolders[rel]
	if !known && (rel == "." || s.isFolder(path.Dir(rel))) {
		mode, _, err := lstat(nil, s.abs(rel))
		is = mode.IsDir() || err != nil && !errors.Is(err, fs.ErrNotExist)
		s.areFolders[rel] = is
	}
	return is
}

func (e *entry) fail(err error) {
	if e.leaveOut(unreadable); errors.Is(err, fs.ErrNotExist) {
		*e = entry{name: e.name}
	}
}

func (s *scanner) queue(j job) {
	switch {
	case !j.e.covered() || j.e.kind == absent:
	case s.again && j.old != nil && (j.old.kind == ignored || j.old.kind == excess):
		j.e.leaveOut(j.old.kind)
	case j.e.kind == folder:
		s.folders = append(s.folders, j)
	case j.old != nil && j.old.kind == excess:
		s.retry = append(s.retry, j)
	case j.e.stamp.size > smallFile:
		s.big = append(s.big, j)
	case j.reuse():
		s.affordFile(&j)
	default:
		s.small = append(s.small, j)
	}
}

// reuse takes the content's digest from the last snapshot, if it must be the same.
func (j *job) reuse() bool {
	if j.old == nil || !j.old.settled || j.old.kind != j.e.kind || j.old.stamp != j.e.stamp {
		return false
	}
	j.e.sum, j.e.settled = j.old.sum, true
	return true
}

// watched reports whether the look before the call saw into this path.
func (s *scanner) watched(j *job) bool { return s.again && j.old != nil && j.old.covered() }

func (s *scanner) read(j *job) {
	data, err := content(s.abs(j.path), j.e)
	if err != nil {
		j.e.fail(err)
	}
	if j.e.kind != file && j.e.kind != link {
		return
	}
	j.e.sum, j.e.settled = sha256.Sum256(data), j.e.stamp.settledBy(s.began)
	if j.old == nil || j.old.sum != j.e.sum {
		s.err = cmp.Or(s.err, s.store.put(j.e.sum, data))
	}
}

func content(abs string, e *entry) ([]byte, error) {
	if e.kind == link {
		target, err := os.Readlink(abs)
		return []byte(target), err
	}
	f, err := openSame(abs, e)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if e.kind != file {
		return nil, nil // it has grown too large since it was listed
	}
	data := make([]byte, e.stamp.size)
	_, err = io.ReadFull(f, data)
	return data, err
}

// openSame opens the very file or folder that e was filled in from, and not
// one that a link has put in its place since. It brings e up to date.
func openSame(abs string, e *entry) (*os.File, error) {
	f, mode, stamp, err := open(abs)
	if err != nil {
		return nil, err
	}
	if stamp.inode != e.stamp.inode || kindOf(mode) != e.kind {
		return nil, errors.Join(errChanged, f.Close())
	}
	e.set(mode, stamp)
	return f, nil
}
