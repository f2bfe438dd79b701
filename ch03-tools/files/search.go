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

// A searcher finds matching lines in fixed memory, however long they are. The
// expression decides, but it is slow, so it sees only the lines that hold a
// needle and then pass the sieve.
type searcher struct {
	re      *regexp.Regexp
	needles needles
	sieve   *sieve
	block   []byte
}

// searchers returns a way to make searchers for pattern: each goroutine needs its own.
func searchers(pattern string, ignoreCase bool) (func() *searcher, error) {
	if ignoreCase {
		pattern = "(?i)" + pattern
	}
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return nil, err
	}
	re, err := regexp.Compile(pattern)
	return func() *searcher {
		return &searcher{re: re, needles: needlesOf(parsed), sieve: newSieve(program), block: make([]byte, blockSize)}
	}, err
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

// candidates yields the bounds of each line of data that may match.
func (s *searcher) candidates(data []byte) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		s.needles.lookIn(data)
		for from := 0; from < len(data); {
			at := s.needles.next(from)
			if at == len(data) {
				return
			}
			from += bytes.LastIndexByte(data[from:at], '\n') + 1
			to := len(data)
			if i := bytes.IndexByte(data[from:], '\n'); i >= 0 {
				to = from + i
			}
			if s.sieve.passes(bytes.TrimSuffix(data[from:to], []byte{'\r'})) && !yield(from, to) {
				return
			}
			from = to + 1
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
