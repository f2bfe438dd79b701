package main

import (
	"fmt"
	"slices"
)

// Settings say what the agent may do.
type Settings struct {
	Mode        string
	MaxSteps    int      // negative for no limit
	Allow, Deny []string // names of tools
}

// A Layer is the settings that one source gave.
type Layer struct {
	Name    string
	Trusted bool
	Settings
}

var (
	modes    = []string{"plan", "ask", "auto"} // most careful first
	defaults = Settings{Mode: "ask", MaxSteps: 200}
)

// merge applies layers to the defaults, weakest first.
func merge(layers []Layer) (s Settings, warnings []string) {
	s = defaults
	for _, layer := range layers {
		accept := func(field string, widens bool) bool {
			if widens && !layer.Trusted {
				warnings = append(warnings, layer.Name+": "+field+" is ignored, since it would let the agent do more")
				return false
			}
			return true
		}
		switch rank := slices.Index(modes, layer.Mode); {
		case layer.Mode == "":
		case rank < 0:
			warnings = append(warnings, fmt.Sprintf("%s: Mode is ignored, since %q is not one of %q", layer.Name, layer.Mode, modes))
		case accept("Mode", rank > slices.Index(modes, s.Mode)):
			s.Mode = layer.Mode
		}
		if layer.MaxSteps != 0 && accept("MaxSteps", moreSteps(layer.MaxSteps, s.MaxSteps)) {
			s.MaxSteps = layer.MaxSteps
		}
		isNew := func(name string) bool { return !slices.Contains(s.Allow, name) }
		if accept("Allow", slices.ContainsFunc(layer.Allow, isNew)) {
			s.Allow = slices.Concat(s.Allow, layer.Allow)
		}
		s.Deny = slices.Concat(s.Deny, layer.Deny)
	}
	return s, warnings
}

func moreSteps(a, b int) bool {
	return b > 0 && (a < 0 || a > b)
}
