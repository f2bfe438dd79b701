// Rung is a coding agent.
package main

import "github.com/rung/rung/final/rung"

func main() { rung.Main() }
