// Package setup makes this chapter's parts from the user's settings, so that a
// main has only to say what wraps what.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/permit"
)

// Load is config.Load with the user at hand. It asks which provider to use when
// there are keys for several, and whether to trust a project that needs it.
// With a nil ask it asks nothing.
func Load(ctx context.Context, in config.Input, ask permit.Prompt) (*config.Settings, error) {
	s, err := load(ctx, in, ask)
	if err == nil && s.MaxCost > 0 && s.Provider.Price == nil {
		return nil, fmt.Errorf("max_cost is set, but the price of %s is not known; set price in config.toml, or use max_tokens", s.Provider.Model)
	}
	return s, err
}

func load(ctx context.Context, in config.Input, ask permit.Prompt) (*config.Settings, error) {
	s, err := config.Load(in)
	if ask == nil {
		return s, err
	}
	if choice, ok := errors.AsType[*config.ChoiceError](err); ok {
		name, askErr := ask(ctx, "There are keys for "+strings.Join(choice.Providers, ", ")+". Which provider? ")
		if name = strings.TrimSpace(name); name == "" || askErr != nil {
			return nil, unanswered(askErr, err)
		}
		flags := map[string][]string{"provider": {name}}
		maps.Copy(flags, in.Flags)
		in.Flags = flags
		s, err = config.Load(in)
	}
	untrusted, _ := errors.AsType[*config.TrustError](err)
	if err == nil {
		untrusted = s.Ignored
	}
	if untrusted == nil {
		return s, err
	}
	lines := []string{"This project has settings that apply only if you trust it:"}
	for _, v := range untrusted.Values {
		lines = append(lines, fmt.Sprintf("    %s = %s (%s)", v.Name, v.Text, v.Source))
	}
	answer, askErr := ask(ctx, strings.Join(lines, "\n")+"\nTrust it? [y/N] ")
	if askErr != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return s, unanswered(askErr, err)
	}
	if err := untrusted.Trust(); err != nil {
		return nil, err
	}
	return config.Load(in)
}

func unanswered(askErr, loadErr error) error {
	if askErr == nil || errors.Is(askErr, io.EOF) {
		return loadErr
	}
	return askErr
}

// Notices returns the lines to show at the start: any warnings, and then who answers and why.
func Notices(s *config.Settings) []string {
	lines := slices.Clone(s.Warnings)
	if s.Ignored != nil {
		lines = append(lines, s.Ignored.Error())
	}
	return append(lines, s.Provider.Notice)
}
