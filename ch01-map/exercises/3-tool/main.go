// Exercise 1.3 runs an agent that has your tool.
package main

import "github.com/rung/rung/ch01-map/exercises/internal/mini"

func main() {
	mini.Main(mini.Pieces{Tools: []mini.Tool{{Spec: spec, Run: readLines}}})
}
