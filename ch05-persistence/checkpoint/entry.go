package checkpoint

import (
	"crypto/sha256"
	"io/fs"
	"slices"
	"strings"
	"time"
)

type digest = [sha256.Size]byte

// A kind says what is at a path, or why it is not saved. The numbers are stored.
type kind uint8

const (
	absent kind = iota
	file
	link
	folder

	ignored
	large
	unreadable
	special
	private
	outside
	excess
)

func (k kind) reason() string {
	return [...]string{
		ignored:    "ignored by git",
		large:      "over 16 MiB",
		unreadable: "unreadable",
		special:    "not a regular file",
		private:    "version control's or Rung's own",
		outside:    "outside the workspace",
		excess:     "beyond what one snapshot holds",
	}[k]
}

func kindOf(mode fs.FileMode) kind {
	switch {
	case mode.IsRegular():
		return file
	case mode&fs.ModeSymlink != 0:
		return link
	case mode.IsDir():
		return folder
	}
	return special
}

// A state is all that undo restores of one path. "It was not there" is a state
// like any other, and is never inferred from having no record.
type state struct {
	kind kind
	mode fs.FileMode // permissions of a file or a folder
	sum  digest      // of a file's content or a link's target
}

func (s state) covered() bool { return s.kind <= folder }

// A stamp is what the system knows of a file without reading it. No program
// can set ctime, so it gives away a rewrite that keeps the size and the mtime.
type stamp struct {
	size, mtime, ctime, inode int64
}

// settledBy reports whether any change after t must alter the stamp. File
// systems' clocks move in steps, and two writes in one step look like one.
func (s stamp) settledBy(t time.Time) bool {
	step := 50 * time.Millisecond
	if s.ctime%int64(10*time.Millisecond) == 0 {
		step = 3 * time.Second // FAT, HFS+, ext3
	}
	return s.ctime < t.Add(-step).UnixNano()
}

// An entry is a path in a snapshot. A snapshot is itself a nameless folder that
// holds its roots: "." for the whole tree, or the paths that a call declared.
// A finished snapshot never changes.
type entry struct {
	name string
	state
	stamp   stamp
	settled bool // while stamp is the same, so is the content
	isDir   bool // even if it is left out

	kids    []entry // in name order
	listing digest  // of kids as they are stored, and so of all that is below
}

func (e *entry) set(mode fs.FileMode, s stamp) {
	e.state, e.stamp, e.isDir = state{kind: kindOf(mode)}, s, mode.IsDir()
	if e.kind == file || e.kind == folder {
		e.mode = mode.Perm()
	}
	if e.kind == file && s.size > maxFile {
		e.leaveOut(large)
	}
}

func (e *entry) leaveOut(why kind) { e.state, e.kids = state{kind: why}, nil }

// kid returns nil if e is nil, or has no such entry.
func (e *entry) kid(name string) *entry {
	if e == nil {
		return nil
	}
	i, ok := slices.BinarySearchFunc(e.kids, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return nil
	}
	return &e.kids[i]
}

func joinPath(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
