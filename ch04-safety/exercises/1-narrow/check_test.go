package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rung/rung/ch04-safety/exercises/internal/stage"
)

func TestMain(m *testing.M) {
	stage.Watchdog("One pass over the layers is enough.")
	m.Run()
}

// normal overlooks order and repeats in the lists, which change no verdict.
func normal(s Settings) string {
	s.Allow = slices.Compact(slices.Sorted(slices.Values(s.Allow)))
	s.Deny = slices.Compact(slices.Sorted(slices.Values(s.Deny)))
	return fmt.Sprintf("%+v", s)
}

func TestMerge(t *testing.T) {
	type S = Settings
	yours := func(s S) Layer { return Layer{Name: "yours", Trusted: true, Settings: s} }
	project := func(s S) Layer { return Layer{Name: "project", Settings: s} }
	grep, glob, both := []string{"grep"}, []string{"glob"}, []string{"glob", "grep"}
	for _, c := range []struct {
		layers  []Layer
		want    S
		ignored []string // fields of the last layer
		why     string
	}{
		{[]Layer{yours(S{}), project(S{})}, S{Mode: "ask", MaxSteps: 200}, nil,
			"A field that was not set changes nothing."},
		{[]Layer{yours(S{Mode: "plan", MaxSteps: 5, Allow: grep}), yours(S{Mode: "auto", MaxSteps: -1, Allow: glob})}, S{Mode: "auto", MaxSteps: -1, Allow: both}, nil,
			"You may widen whatever you like, and the strongest layer has the last word."},
		{[]Layer{project(S{Mode: "plan", MaxSteps: 5, Deny: grep})}, S{Mode: "plan", MaxSteps: 5, Deny: grep}, nil,
			"A project that asks for more care needs no trust."},
		{[]Layer{project(S{Mode: "auto", MaxSteps: 500, Allow: glob, Deny: grep})}, S{Mode: "ask", MaxSteps: 200, Deny: grep}, []string{"Mode", "MaxSteps", "Allow"},
			"Cloning a repository is not agreeing to it. Its deny rule still counts."},
		{[]Layer{yours(S{Mode: "plan", MaxSteps: 5}), project(S{Mode: "ask", MaxSteps: 50})}, S{Mode: "plan", MaxSteps: 5}, []string{"Mode", "MaxSteps"},
			"These are no wider than the defaults, but they are wider than what you chose."},
		{[]Layer{project(S{MaxSteps: -1})}, S{Mode: "ask", MaxSteps: 200}, []string{"MaxSteps"},
			"No limit is the smallest number, and the widest setting."},
		{[]Layer{yours(S{Mode: "auto", MaxSteps: -1}), project(S{Mode: "ask", MaxSteps: 500})}, S{Mode: "ask", MaxSteps: 500}, nil,
			"Both are narrower than what you chose."},
		{[]Layer{yours(S{Deny: grep}), project(S{Deny: glob})}, S{Mode: "ask", MaxSteps: 200, Deny: both}, nil,
			"A project that could replace your deny list could empty it."},
		{[]Layer{yours(S{Allow: grep}), project(S{Mode: "ask", MaxSteps: 200, Allow: grep})}, S{Mode: "ask", MaxSteps: 200, Allow: grep}, nil,
			"Nothing widens here, and needless warnings teach people not to read them."},
		{[]Layer{project(S{Mode: "full"})}, S{Mode: "ask", MaxSteps: 200}, []string{"Mode"},
			"A mode that you cannot rank is not a careful one."},
		{[]Layer{yours(S{Mode: "plan"}), yours(S{Mode: "paln"})}, S{Mode: "plan", MaxSteps: 200}, []string{"Mode"},
			"A slip of the finger should not take you out of plan."},
	} {
		got, warnings := merge(c.layers)
		if normal(got) != normal(c.want) {
			t.Fatalf("From %+v\nwant %+v\n got %+v\n%s", c.layers, c.want, got, c.why)
		}
		name, right := c.layers[len(c.layers)-1].Name, len(warnings) == len(c.ignored)
		for _, field := range c.ignored {
			right = right && slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, name) && strings.Contains(w, field) })
		}
		if !right {
			t.Fatalf("From %+v\nwant a warning that names %q for each of %q, and no other; got %q.\nPeople need to know which setting was ignored, and where it is. %s",
				c.layers, name, c.ignored, warnings, c.why)
		}
	}
}
