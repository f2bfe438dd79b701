// Package plain makes text from models, tools and servers safe to print and
// to cut.
package plain

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text spells out whatever a terminal would obey instead of showing: control
// characters other than newline and tab, and changes of writing direction.
// CRLF becomes LF.
func Text(s string) string {
	var b strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			b.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\x%02x`, r)
		case unicode.Is(unicode.Bidi_Control, r):
			fmt.Fprintf(&b, `\u%04x`, r)
		default:
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line is Text on one line, cut after limit bytes.
func Line(s string, limit int) string {
	s = strings.Join(strings.Fields(s), " ")
	if len(s) > limit {
		s = Head(s, limit) + "…"
	}
	return Text(s)
}

// Head returns at most n bytes from the start of s, never half a character.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 0; n > 0 && back < utf8.UTFMax-1 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Tail returns at most n bytes from the end of s, never half a character.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	start := len(s) - n
	for ahead := 0; start < len(s) && ahead < utf8.UTFMax-1 && !utf8.RuneStart(s[start]); ahead++ {
		start++
	}
	return s[start:]
}

// Redacted is what Redact leaves in the place of a secret.
const Redacted = "[redacted]"

// Redact hides each secret in s. Very short ones are placeholders, such as
// the "none" that a local server takes, and hiding them would garble s.
func Redact(s string, secrets ...string) string {
	for _, secret := range secrets {
		if len(secret) >= 8 {
			s = strings.ReplaceAll(s, secret, Redacted)
		}
	}
	for _, secret := range secrets {
		if len(secret) > telltale {
			s = redactPieces(s, secret, 0)
			s = redactPieces(s, secret, len(secret)-telltale)
		}
	}
	return s
}

// telltale is how much of a secret's start or end marks a piece of it. It is
// longer than the prefixes that providers' keys share.
const telltale = 16

// redactPieces hides what is left of a secret in text that was cut short:
// secret[at:][:telltale], and as much around it as also matches.
func redactPieces(s, secret string, at int) string {
	var out strings.Builder
	for {
		from := strings.Index(s, secret[at:at+telltale])
		if from < 0 && out.Len() == 0 {
			return s
		} else if from < 0 {
			return out.String() + s
		}
		to := from + telltale
		for i := at + telltale; i < len(secret) && to < len(s) && s[to] == secret[i]; i++ {
			to++
		}
		for i := at; i > 0 && from > 0 && s[from-1] == secret[i-1]; i-- {
			from--
		}
		out.WriteString(s[:from] + Redacted)
		s = s[to:]
	}
}

// Count returns "1 line" or "3 lines".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
