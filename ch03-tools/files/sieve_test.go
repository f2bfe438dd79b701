package files

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// agree fails unless a searcher finds the lines that the expression alone does.
func agree(t *testing.T, pattern, text string) {
	re, err := regexp.Compile(pattern)
	if err != nil || len(text) >= blockSize {
		return
	}
	var want, got []int
	n := 0
	for line := range strings.Lines(text) {
		if n++; re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
			want = append(want, n)
		}
	}
	newSearcher, err := searchers(pattern, false)
	require.NoError(t, err)
	newSearcher().search(t.Context(), strings.NewReader(text), func(line int, _ string) bool {
		got = append(got, line)
		return true
	})
	require.Equal(t, want, got, "%q in %q", pattern, text)
}

func FuzzShortcutsLoseNoLine(f *testing.F) {
	for _, pattern := range []string{``, `^$`, `(?i)kiss`, `(?i:É)t|foo+\b`, `\x{fffd}a`, `a\nb`, `(?s)a.b`, `[^a]\z`, `x{0}y|(ab)*c`, `\B`} {
		f.Add(pattern, "\u212aIS\u017f\n\néT\r\nfooo \n\xffa\nb\nc")
	}
	f.Fuzz(agree)
}

func TestShortcutsLoseNoLine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(most int, pieces ...string) (text string) {
		for range 1 + random.IntN(most) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	for range 3000 {
		agree(t,
			some(6, "a", "b", "ab", "Kab a_b", "é", " ", ".", "|", "*", "+", "?", "{2}", "^", "$", `\b`, `\B`, `\w`, "[^a]", "(?i)", "(a|bb)", "(?i:B)"),
			some(60, "a", "b", "A", "B", "Kab a_b", "kAB A_B", "\u212a", "é", "É", " ", "\n", "\n", "\r\n", "\r", "\xff"))
	}
}

func TestASieveHoldsLinesBackAndStaysSmall(t *testing.T) {
	newSearcher, err := searchers(`a.{12}b$`, false)
	require.NoError(t, err)
	s := newSearcher().sieve
	require.False(t, s.passes([]byte("a123456789012bc")))
	for i := range 1 << 13 {
		s.passes([]byte(strings.ReplaceAll(fmt.Sprintf("%013b", i), "1", "a")))
	}
	require.Len(t, s.states, maxStates)
	require.True(t, s.passes([]byte("aaaaaaaaaaaaab")))
}

func TestNeedles(t *testing.T) {
	for pattern, want := range map[string]string{
		`func \w+\(`:      `["func "]`,
		`(TODO|FIXME)+:`:  `["TODO" "FIXME"]`,
		`(?i)read_Writer`: `["writer"]`,
		`one|\d`:          `[]`,
		`(maybe)?`:        `[]`,
	} {
		newSearcher, err := searchers(pattern, false)
		require.NoError(t, err)
		require.Equal(t, want, fmt.Sprintf("%q", newSearcher().needles.texts), pattern)
	}
}
