package main

// gather joins the fragments of one reply into whole calls. main.go has the two types.
func gather(fragments []Fragment) []Call {
	// TODO: one call for each block.
	return nil
}
