package main

import "os"

// MaxCopy is the size, in bytes, of the largest file that a Keeper may hold a copy of.
const MaxCopy = 64 << 10

// A Keeper can take back what an agent's calls did to a folder.
type Keeper struct {
	dir string
}

// NewKeeper returns a keeper for the folder dir.
func NewKeeper(dir string) *Keeper { return &Keeper{dir: dir} }

// Watch runs call, and remembers what it changed.
func (k *Keeper) Watch(call func()) error {
	// TODO: look at k.dir before and after.
	call()
	_, err := os.Stat(k.dir)
	return err
}

// Undo takes back the calls since the last Undo, and names the files that it had to leave.
func (k *Keeper) Undo() (kept []string, err error) {
	// TODO
	return nil, nil
}
