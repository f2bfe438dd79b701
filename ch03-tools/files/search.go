package files

import (
	"bytes"
	"context"
	"io"
	"iter"
	"regexp"
	"regexp/syntax"

	"github.com/rung/rung/internal/plain"
)

const (
	blockSize = 256 << 10
	// A line longer than a block is searched in pieces that overlap by this much.
	overlap = 4 << 10
	// Of a long line, this many bytes are shown on either side of the match's start.
	margin = 150
)

// A searcher finds matching lines in fixed memory, however long they are.
type searcher struct {
	re *regexp.Regexp
	// literal is text that every match holds. Looking for it first is many
	// times faster than running the expression on each line.
	literal []byte
	fold    bool // literal is in lower case, and is looked for in lowered
	block   []byte
	lowered []byte
}

func newSearcher(pattern string, ignoreCase bool) (*searcher, error) {
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	s := &searcher{block: make([]byte, blockSize)}
	parts := []*syntax.Regexp{parsed}
	if parsed.Op == syntax.OpConcat {
		parts = parsed.Sub
	}
	for _, part := range parts {
		text, fold := string(part.Rune), part.Flags&syntax.FoldCase != 0
		if part.Op == syntax.OpLiteral && len(text) > len(s.literal) && (!fold || isASCII(text)) {
			s.literal, s.fold = []byte(text), fold
		}
	}
	if s.fold {
		s.literal = bytes.ToLower(s.literal)
	}
	s.re, err = regexp.Compile(pattern)
	return s, err
}

// search calls match with each matching line of r, until it returns false.
func (s *searcher) search(ctx context.Context, r io.Reader, match func(line int, text string) bool) {
	line, reported, held := 1, 0, 0
	midLine := false // the block starts inside a line
	for ctx.Err() == nil {
		n, err := io.ReadFull(r, s.block[held:])
		data := s.block[:held+n]
		end, next := len(data), len(data) // search data[:end], and keep data[next:]
		if err == nil {
			if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
				end, next = i+1, i+1
			} else {
				next -= overlap
			}
		}
		counted := 0
		for from, to := range s.candidates(data[:end]) {
			line += bytes.Count(data[counted:from], []byte{'\n'})
			counted = from
			text := bytes.TrimSuffix(data[from:to], []byte{'\r'})
			if at := s.find(text, from == 0 && midLine, to == end && next < end); at != nil && line != reported {
				if reported = line; !match(line, excerpt(text, at[0])) {
					return
				}
			}
		}
		if err != nil {
			return
		}
		line += bytes.Count(data[counted:end], []byte{'\n'})
		held, midLine = copy(s.block, data[next:]), next < end
	}
}

// find passes over a match at an edge where the line was cut, which ^ or $ would take for its end.
func (s *searcher) find(text []byte, cutBefore, cutAfter bool) []int {
	if !cutBefore && !cutAfter {
		return s.re.FindIndex(text)
	}
	for _, at := range s.re.FindAllIndex(text, 2) {
		if (at[0] > 0 || !cutBefore) && (at[1] < len(text) || !cutAfter || at[1]-at[0] > overlap) {
			return at
		}
	}
	return nil
}

// candidates yields the bounds of each line of data that holds the literal.
func (s *searcher) candidates(data []byte) iter.Seq2[int, int] {
	if s.fold {
		s.lowered = append(s.lowered[:0], data...)
		data = s.lowered
		for i, c := range data {
			if 'A' <= c && c <= 'Z' {
				data[i] = c + 'a' - 'A'
			}
		}
	}
	return func(yield func(from, to int) bool) {
		for from := 0; from < len(data); {
			i := bytes.Index(data[from:], s.literal)
			if i < 0 {
				return
			}
			from += bytes.LastIndexByte(data[from:from+i], '\n') + 1
			line, _, _ := bytes.Cut(data[from:], []byte{'\n'})
			if !yield(from, from+len(line)) {
				return
			}
			from += len(line) + 1
		}
	}
}

func excerpt(line []byte, at int) string {
	if len(line) <= 2*margin {
		return string(line)
	}
	before, after := plain.Tail(string(line[:at]), margin), plain.Head(string(line[at:]), margin)
	if len(after) < len(line)-at {
		after += "…"
	}
	if len(before) < at {
		before = "…" + before
	}
	return before + after
}
