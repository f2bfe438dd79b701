package textfile

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRead(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "a"), []byte("hello"), 0o600))
	require.NoError(t, os.Mkdir(filepath.Join(dir, "sub"), 0o700))
	data, err := Read(dir, "a", 4)
	require.NoError(t, err)
	assert.Equal(t, "hell", string(data))

	_, err = Read(dir, "sub", 4)
	assert.ErrorIs(t, err, errIrregular)
	_, err = Read(filepath.Join(dir, "sub"), "../a", 4)
	assert.Error(t, err)
	if os.Symlink("a", filepath.Join(dir, "link")) == nil {
		_, err = Read(dir, "link", 4)
		assert.ErrorIs(t, err, errIrregular)
	}
}

func TestDecode(t *testing.T) {
	for data, want := range map[string]string{
		"\xef\xbb\xbfa\r\nb\r": "a\nb\n", "\xff\xfea\x00\x2d\x4e": "a中", "\xfe\xff\x00a": "a", "caf\xe9": "caf\ufffd", "a\x00": "",
	} {
		text, err := Decode([]byte(data))
		assert.Equal(t, want, text)
		assert.Equal(t, want == "", err != nil)
	}
}
