// Exercise 2.2 runs an agent whose model is your fallback.
package main

import (
	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/exercises/internal/stage"
)

func main() {
	stage.Main(func(a *agent.Agent) agent.Runner {
		a.Model = fallback(a.Model, a.Model)
		return a
	})
}
