package main

import "slices"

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
		// TODO: the other fields, and who is speaking.
		if slices.Contains(modes, layer.Mode) {
			s.Mode = layer.Mode
		} else if layer.Mode != "" {
			warnings = append(warnings, layer.Name+": Mode is ignored")
		}
	}
	return s, warnings
}
