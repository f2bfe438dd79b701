// Wrong: it takes a file of which it has no copy for one that was not there, and deletes it.

package main

import (
	"crypto/sha256"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// MaxCopy is the size, in bytes, of the largest file that a Keeper may hold a copy of.
const MaxCopy = 64 << 10

// A state is what was seen at a path. The zero state is "no file".
type state struct {
	exists, copied bool
	sum            [sha256.Size]byte
	content        string
}

type change struct {
	path          string
	before, after state
}

// A Keeper can take back what an agent's calls did to a folder.
type Keeper struct {
	dir     string
	changes []change
}

// NewKeeper returns a keeper for the folder dir.
func NewKeeper(dir string) *Keeper { return &Keeper{dir: dir} }

// Watch runs call, and remembers what it changed.
func (k *Keeper) Watch(call func()) error {
	before, err := k.snapshot()
	if err != nil {
		return err
	}
	call()
	after, err := k.snapshot()
	if err != nil {
		return err
	}
	either := maps.Clone(before)
	maps.Copy(either, after)
	for path := range either {
		if before[path] != after[path] {
			k.changes = append(k.changes, change{path, before[path], after[path]})
		}
	}
	return nil
}

// Undo takes back the calls since the last Undo, and names the files that it had to leave.
func (k *Keeper) Undo() (kept []string, err error) {
	now, err := k.snapshot()
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Backward(k.changes) {
		switch {
		case slices.Contains(kept, c.path):
		case now[c.path] != c.after:
			kept = append(kept, c.path)
		default:
			err = errors.Join(err, k.restore(c.path, c.before))
			now[c.path] = c.before
		}
	}
	k.changes = nil
	slices.Sort(kept)
	return kept, err
}

func (k *Keeper) restore(path string, to state) error {
	path = filepath.Join(k.dir, path)
	if !to.copied {
		return os.Remove(path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(to.content), 0o666)
}

func (k *Keeper) snapshot() (map[string]state, error) {
	folder, states := os.DirFS(k.dir), map[string]state{}
	err := fs.WalkDir(folder, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := fs.ReadFile(folder, path)
		s := state{exists: true, sum: sha256.Sum256(data)}
		if len(data) <= MaxCopy {
			s.copied, s.content = true, string(data)
		}
		states[path] = s
		return err
	})
	return states, err
}
