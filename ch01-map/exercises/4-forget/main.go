// Exercise 1.4 runs an agent that sends only what your forget keeps.
package main

import (
	"fmt"

	"github.com/rung/rung/ch01-map/exercises/internal/mini"
)

func main() {
	mini.Main(mini.Pieces{Send: func(history []mini.Message) []mini.Message {
		kept := forget(history, 6)
		fmt.Printf("(sending %d of %d messages)\n", len(kept), len(history))
		return kept
	}})
}
