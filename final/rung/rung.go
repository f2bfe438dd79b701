// Package rung is the finished agent, as a program's whole main.
package rung

import (
	"context"
	"os"

	"github.com/rung/rung/final/internal/cli"
)

// Main runs the rung command with this process's arguments, and exits.
func Main() {
	os.Exit(cli.Run(context.Background(), cli.Process{
		Args: os.Args[1:], Env: os.Environ(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr,
	}))
}
