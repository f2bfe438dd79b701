package main

import "testing"

// TODO: this passes with the right code, and with every one of the bugs too.
func TestClip(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		want  string
	}{
		{"short", 20, "short"},
		{"abcdefghijklmnopqrstuvwxyz", 17, "abcdef[cut]uvwxyz"},
	} {
		if got := underTest(c.text, c.limit); got != c.want {
			t.Errorf("Clip(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}
