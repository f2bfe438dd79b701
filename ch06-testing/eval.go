package main

import (
	"context"
	"errors"
	"flag"
	"os"
	"os/signal"
	"strings"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch05-persistence/persist"
	"github.com/rung/rung/ch06-testing/eval"
	"github.com/rung/rung/ch06-testing/rig"
	"github.com/rung/rung/internal/lesson"
)

// score is "go run ./ch06-testing eval DIR". The model comes from the environment and the settings files.
func score(ctx context.Context, s lesson.Session, args []string) error {
	command := &eval.Command{Stdout: s.Out, Stderr: s.Err}
	err := rig.Eval(command, config.Input{Dir: s.LaunchDir, Env: s.Env}, rig.Subject{
		Setup:    "chapter 6",
		ChatOnly: true,
		Command:  "go run ./ch06-testing eval " + strings.Join(args, " "),
		Start: func(s *config.Settings, r *rig.Rig, private []string) (agent.Runner, func() error, error) {
			log, end, err := persist.Begin(s.Folders, "", false, system)
			if err != nil {
				return nil, nil, err
			}
			runner, stop, err := wire(s, log, r, nil, private...)
			if err != nil {
				return nil, nil, errors.Join(err, end())
			}
			return runner, func() error { return errors.Join(stop(), end()) }, nil
		},
	})
	if err != nil {
		return lesson.Usage(err)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	if err = command.Main(ctx, flag.NewFlagSet("eval", flag.ContinueOnError), args); errors.Is(err, eval.ErrUsage) {
		return lesson.Usage(err)
	}
	return err
}
