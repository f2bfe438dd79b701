package main

import "github.com/rung/rung/ch02-loop/llm"

// fallback returns a model that asks spare whenever first fails.
func fallback(first, spare llm.Model) llm.Model {
	// TODO: return a model of your own.
	return first
}
