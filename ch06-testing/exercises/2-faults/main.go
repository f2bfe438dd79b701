// Exercise 6.2: an agent on a bad line.
package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/rung/rung/ch04-safety/retry"
	"github.com/rung/rung/ch06-testing/exercises/internal/stage"
	"github.com/rung/rung/internal/lesson"
)

func main() {
	demo := []lesson.Scene{
		{Title: "A bad line", Playground: true, Type: []string{"read go.mod, then list, then read README.md"}},
	}
	stage.Main(demo, func(ctx context.Context, s *stage.Stage) error {
		var seed uint64
		if _, err := fmt.Sscan(cmp.Or(s.Flags.Get("seed"), "7"), &seed); err != nil {
			return lesson.Usage(fmt.Errorf("-seed takes a whole number, such as 7: %w", err))
		}
		s.Transport = Spoil(s.Transport, 0.25, seed)
		loop, err := s.Agent()
		if err != nil {
			return err
		}
		loop.Model = retry.Wrap(loop.Model)
		return s.Talk(ctx, loop)
	}, lesson.Flag{Name: "seed", Usage: "the `number` that picks the requests to spoil (default 7)"})
}
