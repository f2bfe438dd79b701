package config

import (
	"maps"
	"path/filepath"
	"slices"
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
