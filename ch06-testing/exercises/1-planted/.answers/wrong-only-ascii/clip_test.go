// Wrong: its generator makes nothing but ASCII, and a property sees only what its generator makes.

package main

import (
	"strings"
	"testing"
)

// slowClip is the promise, written so plainly that it can be trusted.
func slowClip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	start, end := []rune(text), []rune(text)
	for len(string(start)) > (limit-5)/2 {
		start = start[:len(start)-1]
	}
	for len(string(end)) > (limit-5)/2 {
		end = end[1:]
	}
	return string(start) + "[cut]" + string(end)
}

func TestClip(t *testing.T) {
	for _, character := range []string{"a"} {
		for length := range 30 {
			for limit := 16; limit <= 25; limit++ {
				text := "<" + strings.Repeat(character, length) + ">"
				if got, want := underTest(text, limit), slowClip(text, limit); got != want {
					t.Fatalf("Clip(%q, %d) = %q, want %q", text, limit, got, want)
				}
			}
		}
	}
}
