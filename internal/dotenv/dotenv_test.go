package dotenv

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

func TestValues(t *testing.T) {
	for line, want := range map[string]string{
		`K=a`: "a", `export K = a `: "a", `set K=a`: "a", `$env:K="a"`: "a", `K: a`: "a", `K='a b'`: "a b",
		`K=a=b==`: "a=b==", `K=a#b`: "a#b", `K=a # b # c`: "a", `K="a" # b`: "a", `K= # put it here`: "", `K=`: "",
		`K=ab$CD9ef`: "ab$CD9ef", `K="ab$CD"`: "ab$CD", `K=ab\$CD`: "ab$CD", `K='a\$b'`: `a\$b`, `K=${X}`: "${X}",
		"K=\u3000a\u200b": "a", "K=\"one\ntwo\"": "one\ntwo", `K=中文`: "中文",
		"K\u00a0=\u00a0a": "a", "K=a\u3000# b": "a", "K=a\t# b\t# c": "a",
	} {
		assert.Equal(t, []Entry{{Line: 1, Name: "K", Value: want}}, Parse(line), line)
	}
}

func TestABadLineCostsOnlyItselfAndIsNeverQuoted(t *testing.T) {
	for line, want := range map[string]string{
		`MY-NAME=sk-secret`: `"-" is not allowed in a name`,
		`sk-secret`:         "expected NAME=value",
		`KEY＝sk-secret`:     "full-width",
		`KEY="sk-secret`:    "quote is not closed",
		`=sk-secret`:        "must start with a letter",
	} {
		entries := Parse("# comment\n" + line + "\nNEXT=\"1\"\n")
		require.Len(t, entries, 2, line)
		assert.Equal(t, 2, entries[0].Line)
		assert.Contains(t, entries[0].Fault, want)
		assert.NotContains(t, entries[0].Fault+entries[0].Name, "secret")
		assert.Equal(t, Entry{Line: 3, Name: "NEXT", Value: "1"}, entries[1])
	}
}

func TestReadText(t *testing.T) {
	const want = "A=é\nB=2\n"
	saved := []string{want, "\ufeff" + want, "A=é\r\nB=2\r\n", "A=é\rB=2\r"}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		for _, mark := range []unicode.BOMPolicy{unicode.UseBOM, unicode.IgnoreBOM} {
			wide, err := unicode.UTF16(order, mark).NewEncoder().String(want)
			require.NoError(t, err)
			saved = append(saved, wide)
		}
	}
	path := filepath.Join(t.TempDir(), ".env")
	for _, content := range saved {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		got, err := ReadText(path)
		require.NoError(t, err)
		assert.Equal(t, want, got, "%q", content)
	}

	require.NoError(t, os.WriteFile(path, []byte(strings.Repeat("#", MaxSize+1)), 0o600))
	_, err := ReadText(path)
	assert.ErrorContains(t, err, "1 MiB")
	_, err = ReadText(t.TempDir())
	assert.ErrorAs(t, err, new(*NotAFileError))
}
