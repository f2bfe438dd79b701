package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../.."

func TestMistakesAreFoundBeforeAnythingIsWritten(t *testing.T) {
	full, fresh := t.TempDir(), filepath.Join(t.TempDir(), "new")
	require.NoError(t, os.WriteFile(filepath.Join(full, "mine"), nil, 0o600))
	linux, final := []string{"linux/amd64"}, []string{"final"}
	for want, h := range map[string]handout{
		"from the repository's root": {".", fresh, linux, final, io.Discard},
		"is not empty":               {root, full, linux, final, io.Discard},
		`"mac" is not a platform`:    {root, fresh, []string{"mac"}, final, io.Discard},
		`"ch07" is not a program`:    {root, fresh, linux, []string{"ch07"}, io.Discard},
	} {
		assert.ErrorContains(t, h.make(), want)
		assert.NoDirExists(t, filepath.Join(h.out, "rung"))
	}
}

func TestEveryChapterIsAProgram(t *testing.T) {
	chapters, err := filepath.Glob(root + "/ch[0-9]*")
	require.NoError(t, err)
	for i := range chapters {
		chapters[i] = filepath.Base(chapters[i])
	}
	assert.Equal(t, append(chapters, "final"), strings.Split(allPrograms, ","))
}

func TestProxyPathEscapesCapitals(t *testing.T) {
	assert.Equal(t, "example.com/!big!co/x/@v/v1.0.0-!r!c1", proxyPath("example.com/BigCo/x@v1.0.0-RC1"))
}
