// Wrong: a call with no arguments keeps an empty string, which is not JSON.

package main

import "cmp"

// gather joins the fragments of one reply into whole calls.
func gather(fragments []Fragment) []Call {
	var calls []Call
	place := map[int]int{} // a block's place in calls; the slice keeps the order
	for _, f := range fragments {
		at, begun := place[f.Block]
		if !begun {
			at = len(calls)
			place[f.Block] = at
			calls = append(calls, Call{ID: f.ID, Name: f.Name})
		}
		calls[at].Args += f.Args
	}
	for i := range calls {
		calls[i].Args = cmp.Or(calls[i].Args, "")
	}
	return calls
}
