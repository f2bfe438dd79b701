package backend

import (
	"strings"

	"github.com/rung/rung/internal/plain"
)

// A stream is text that arrives in pieces, any two of which may split a secret.
type stream struct {
	shown strings.Builder
	held  string // what may be the start of a secret
}

// add returns the text that is now safe to show.
func (s *stream) add(piece string, secrets []string) string {
	text := plain.Redact(s.held+strings.ToValidUTF8(piece, "\ufffd"), secrets...)
	cut := len(text)
	for _, secret := range secrets {
		for at := max(len(text)-len(secret)+1, 0); at < cut; at++ {
			if strings.HasPrefix(secret, text[at:]) {
				cut = at
			}
		}
	}
	s.held = text[cut:]
	s.shown.WriteString(text[:cut])
	return text[:cut]
}

// flush returns what was held back.
func (s *stream) flush() (rest string) {
	rest, s.held = s.held, ""
	s.shown.WriteString(rest)
	return rest
}

func (s *stream) isEmpty() bool { return s.held == "" && strings.TrimSpace(s.shown.String()) == "" }
