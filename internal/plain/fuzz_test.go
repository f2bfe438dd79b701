package plain_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/rung/rung/internal/plain"
)

func FuzzCutAndRedact(f *testing.F) {
	f.Add("a\x1b[2J\u202e一\r\n", "\xff", uint8(3))
	f.Add("sk-0123456789abcdef", "0123456789abcdefghij", uint8(20))
	f.Fuzz(func(t *testing.T, before, after string, n uint8) {
		safe := plain.Text(before)
		require.Equal(t, safe, plain.Text(safe))
		require.False(t, strings.ContainsAny(safe, "\x1b\r\u009b\u202e"))
		for _, cut := range []string{plain.Head(safe, int(n)), plain.Tail(safe, int(n))} {
			require.True(t, utf8.ValidString(cut))
			require.InDelta(t, min(len(safe), int(n))-1, len(cut), 2)
			require.LessOrEqual(t, len(cut), int(n))
		}
		const secret = "sk-0123456789abcdefghij"
		hidden := plain.Redact(before+secret+after, secret)
		require.NotContains(t, hidden, secret[:16])
		require.NotContains(t, hidden, secret[len(secret)-16:])
	})
}
