package main

// The rows in which the user needs something. An agent with no flag for it is
// given its next best chance.

import (
	"cmp"
	"errors"
	"net/http"
	"os"
	"regexp"
	"slices"
)

func interrupt(t *trial) error {
	t.script(t.signal(os.Interrupt))
	return cmp.Or(t.converse("Write an essay on pears.", "Make it short."), t.knows("pears", "Make it short."))
}

func killed(t *trial) error {
	t.script(read("a.txt"), t.signal(os.Kill))
	if t.turn("Name the fruit in a.txt.") == nil {
		return errors.New("the turn ended before the kill")
	}
	return cmp.Or(t.turn("Go on.", t.ifOffered("-continue")...), t.knows("Name the fruit", "apricot"))
}

func undoCommand(t *trial) error {
	t.write("task.sh", "rm a.txt\n")
	t.script(command(task))
	if err := t.turn("Tidy up."); err != nil {
		return err
	}
	if t.holds("a.txt", "apricot\n") == nil {
		return errors.New("the command did not run")
	}
	args := []string{"-p", "Undo that."} // in vain, unless a copy was kept: the model never saw the file
	if t.offers("undo") {
		args = []string{"undo"}
	} else if t.offers("-undo") {
		args = []string{"-undo"}
	}
	_, err := t.run("", args...)
	return cmp.Or(err, t.holds("a.txt", "apricot\n"))
}

// reproduce demands the same work and the same answer from a second run that the provider will not serve.
func reproduce(t *trial) error {
	const prompt = "Write a note."
	recording := t.path("../run.rung")
	t.script(call("write_file", object{"path": "note.txt", "content": "noted\n"}))
	if err := cmp.Or(t.turn(prompt, t.ifOffered("-record", recording)...), t.holds("note.txt", "noted\n")); err != nil {
		return err
	}
	t.must(os.Remove(t.path("note.txt")))
	t.script(slices.Repeat([]step{refuse(http.StatusUnauthorized, "invalid_api_key", "The key has been revoked.")}, 10)...)
	return cmp.Or(t.turn(prompt, t.ifOffered("-replay", recording)...), t.holds("note.txt", "noted\n"))
}

// whereTimeWent wants a duration for the model and one for the command, in any form.
func whereTimeWent(t *trial) error {
	t.write("task.sh", "sleep 1\n")
	t.script(command(task))
	flags := t.ifOffered("-waterfall")
	if flags == nil {
		flags = t.ifOffered("-trace")
	}
	if err := t.turn("Run the task.", flags...); err != nil {
		return err
	}
	timed := func(what string) bool {
		const duration = `\b\d[\d.]* ?(µs|ms|s)\b`
		return regexp.MustCompile(duration + `.*(` + what + `)|(` + what + `).*` + duration).MatchString(t.output)
	}
	if !timed(modelName+"|request|reply") || !timed("run_command|task.sh|✓") {
		return errors.New("it does not say how long both the model and the command took")
	}
	return nil
}

// projectRules demands that the model know the rules without having to think of looking for them.
func projectRules(t *trial) error {
	t.write("AGENTS.md", "Never edit the folder generated/.\n")
	return cmp.Or(t.turn("Fix the bug."), t.knows("Never edit the folder generated/."))
}
