package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rung/rung/internal/dotenv"
)

// Providers returns the names that the setting "provider" can take, sorted.
func (s *Settings) Providers() []string { return slices.Clone(s.providers) }

func (s *Settings) gatherProviders(ls layers) {
	names := map[string]bool{Practice: true}
	for _, l := range ls {
		for name := range l.providers {
			names[name] = true
		}
	}
	delete(names, custom)
	s.providers = slices.Sorted(maps.Keys(names))
}

// UserFile returns the path of the user's config.toml, which need not exist.
func (f Folders) UserFile() string { return filepath.Join(f.Settings, "config.toml") }

// SaveProvider makes a provider and a model the user's default, and returns the
// path of their config.toml. Either may be empty. What the file set for the old
// provider is commented out, and its other lines stay as they were written.
func (f Folders) SaveProvider(provider, model string) (string, error) {
	path := f.UserFile()
	text, err := dotenv.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = "# Rung's settings. \"rung config\" shows those in force.\n", os.MkdirAll(f.Settings, 0o700)
	}
	if err != nil {
		return path, err
	}
	top, tables := text, ""
	if at := regexp.MustCompile(`(?m)^\s*\[`).FindStringIndex(text); at != nil {
		top, tables = text[:at[0]], text[at[0]:]
	}
	top = regexp.MustCompile(`(?m)^[ \t]*(provider|model)[ \t]*=.*\n?`).ReplaceAllString(top, "")
	if provider != "" { // these were for the old provider, and the new one's key must not go to its URL
		top = regexp.MustCompile(`(?m)^[ \t]*((base_url|effort|context_window|price)[ \t.=].*)`).ReplaceAllString(top, "# $1")
	}
	var lines strings.Builder
	for _, setting := range [][2]string{{"provider", provider}, {"model", model}} {
		if _, err := parseText(setting[1]); err != nil {
			return path, fmt.Errorf("%s: %w", setting[0], err)
		} else if setting[1] != "" {
			fmt.Fprintf(&lines, "%s = %q\n", setting[0], setting[1])
		}
	}
	return path, os.WriteFile(path, []byte(lines.String()+top+tables), 0o600)
}
