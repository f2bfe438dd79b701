package lesson

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"net/url"
)

// A Flag is a chapter's own. Its values are in [Session.Flags].
type Flag struct {
	Name, Usage string
	Switch      bool // it takes no value
}

// SettingFlags returns the flags that stand for settings, in the chapters and in final.
func SettingFlags() []Flag {
	return []Flag{
		{Name: "provider", Usage: "the `name` of a preset, one of your own, or practice"},
		{Name: "model", Usage: "the model's `name`"},
		{Name: "base-url", Usage: "the `URL` of a chat completions server"},
		{Name: "effort", Usage: "the reasoning effort, as a `level` such as low or high"},
		{Name: "mode", Usage: "the `mode`: plan, ask (the default), edit, auto or full"},
		{Name: "allow", Usage: "allow what a `rule` names, such as \"run_command(go test *)\"; may be repeated"},
		{Name: "deny", Usage: "refuse what a `rule` names, in every mode; may be repeated"},
		{Name: "max-steps", Usage: "stop a turn after `N` requests to the model (default 200)"},
		{Name: "max-tokens", Usage: "stop a turn after `N` tokens"},
		{Name: "max-cost", Usage: "stop a turn after this many US `dollars`"},
		{Name: "max-time", Usage: "stop a turn after a `duration` such as 10m"},
		{Name: "context-window", Usage: "the model's context window, in `tokens`"},
	}
}

// SessionFlags returns the flags that chapter 5 adds.
func SessionFlags() []Flag {
	return []Flag{
		{Name: "continue", Usage: "go on with this folder's latest session", Switch: true},
		{Name: "resume", Usage: "go on with the session that has this `id`"},
		{Name: "undo", Usage: "take back the file changes of this folder's last turn, and exit", Switch: true},
	}
}

// InstrumentFlags returns the flags that chapter 6 adds.
func InstrumentFlags() []Flag {
	return []Flag{
		{Name: "record", Usage: "write the traffic with the model to this `file`, without keys"},
		{Name: "replay", Usage: "run a recorded `file` again, with real tools and no model"},
		{Name: "faults", Usage: "spoil a share of the requests on purpose: `RATE` or RATE:SEED, such as 0.3:7"},
		{Name: "log", Usage: "add a line for each turn, request and call to this `file`; - is stderr"},
		{Name: "log-level", Usage: "the log's `level`: debug, info (the default), warn or error"},
		{Name: "waterfall", Usage: "chart where each turn's time went", Switch: true},
	}
}

func (c Chapter) parse(args []string, s *Session) error {
	set := flag.NewFlagSet("chapter", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	set.StringVar(&s.Prompt, "p", "", "run one turn with this `prompt`, then exit")
	set.BoolVar(&s.Trace, "trace", s.Trace, "number each step, and show the raw request and stream")
	s.Flags = url.Values{}
	for _, f := range append([]Flag{
		{"demo", "play this chapter's lesson in a scratch folder, with the practice model", true},
		{"playground", "work in a fresh copy of a small project with a failing test", true},
	}, c.Flags...) {
		add := func(value string) error {
			if !f.Switch || value != "false" {
				s.Flags.Add(f.Name, value)
			}
			return nil
		}
		if f.Switch {
			set.BoolFunc(f.Name, f.Usage, add)
		} else {
			set.Func(f.Name, f.Usage, add)
		}
	}
	if s.Settings = (url.Values{}); c.Settings {
		for _, f := range SettingFlags() {
			set.Func(f.Name, f.Usage, func(value string) error { s.Settings.Add(f.Name, value); return nil })
		}
	}
	switch err := set.Parse(args); {
	case errors.Is(err, flag.ErrHelp):
		set.SetOutput(s.Out)
		set.PrintDefaults()
		return err
	case err != nil:
		return Usage(fmt.Errorf("%w; -h lists the flags", err))
	case set.NArg() > 0:
		return Usage(fmt.Errorf("%q is not a flag; give a prompt as -p \"PROMPT\"", set.Arg(0)))
	}
	return nil
}
