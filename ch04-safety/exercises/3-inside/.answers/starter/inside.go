package main

import "fmt"

// inside returns nil if path really leads to root, or to somewhere in it.
func inside(root, path string) error {
	// TODO: this is safe, and of no use.
	return fmt.Errorf("cannot tell whether %s is in %s", path, root)
}
