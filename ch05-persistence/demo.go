package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rung/rung/internal/lesson"
)

const doomed = "run rm notes.txt; echo once >> count.txt; sleep 5"

var demo = []lesson.Scene{
	{
		Title: "Killed in the middle of a command",
		Files: map[string]string{"notes.txt": "three weeks of work\n"},
		Do:    killMidway,
		Show:  []string{"notes.txt", "count.txt"},
	},
	{
		Title: "Resumed",
		Args:  []string{"-continue"},
		Type:  []string{"what did I say?"},
		Show:  []string{"count.txt"},
		Moral: "The history is whole. The call has a result that says it may have partly run, and it did not run again.",
	},
	{
		Title: "Undone",
		Args:  []string{"-undo"},
		Show:  []string{"notes.txt", "count.txt"},
		Moral: "That was a command's work, in a folder with no git, by a process that died.",
	},
	{
		Title: "A window that fills up",
		Files: map[string]string{"a.log": longLine("apricot"), "b.log": longLine("blueberry"), "c.log": longLine("cherry")},
		Args:  []string{"-context-window", "4000"},
		Type:  []string{"read a.log", "read b.log", "read c.log"},
		Moral: "The history shrank before the provider could refuse it. The log still has every word.",
	},
	{
		Title: "What still breaks: nothing says whether the work is any good",
		Args:  []string{"-mode", "edit"},
		Files: map[string]string{"add.go": "package add\n\nfunc Add(a, b int) int { return a - b }\n"},
		Type:  []string{"replace a - b with a * b in add.go"},
		Moral: "Validated, allowed, stored, undoable, and wrong. Chapter 6 measures that.",
	},
}

func longLine(word string) string { return strings.Repeat(word+" ", 3600/len(word)) }

// killMidway starts this very program, and kills it once its command is under way.
func killMidway(ctx context.Context, s lesson.Session) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, self, "-mode", "full", "-p", doomed)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = s.Dir, s.Env, s.Out, s.Out
	fmt.Fprintln(s.Out, ">", doomed)
	if err := cmd.Start(); err != nil {
		return err
	}
	err = errors.New("the command never began")
	for range 1000 {
		if info, statErr := os.Stat(filepath.Join(s.Dir, "count.txt")); statErr == nil && info.Size() > 0 {
			err = nil
			time.Sleep(time.Second) // a change in the last instant would be reported as perhaps the user's
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	_ = cmd.Process.Kill()
	_ = cmd.Wait() // it says "killed"
	fmt.Fprintln(s.Out, "(kill -9)")
	return err
}
