package main

import "github.com/rung/rung/ch02-loop/llm"

// assemble turns one reply's fragments into calls that are fit for a history
// which already has the ids in used. main.go has the type Fragment.
func assemble(fragments []Fragment, used []string) []llm.Call {
	// TODO: this works only for a server that sends each call whole and right.
	var calls []llm.Call
	for _, f := range fragments {
		calls = append(calls, llm.Call{ID: f.ID, Name: f.Name, Args: f.Args})
	}
	return calls
}
