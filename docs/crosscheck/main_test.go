package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAMistakeIsFoundOnlyOnItsSystem(t *testing.T) {
	t.Setenv("GOWORK", "off")
	dir := t.TempDir()
	for name, text := range map[string]string{
		"go.mod":            "module example.com/a\n",
		"a.go":              "package a\nfunc open() { platform() }\n",
		"a_linux.go":        "package a\nfunc platform() {}\n",
		"a_windows.go":      "package a\nfunc platform() { var n int = \"text\"; _ = n }\n",
		"b_windows_test.go": "package a\nvar _ = missing\n",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	assert.NoError(t, check(dir, ".", "linux", "amd64"))
	assert.ErrorContains(t, check(dir, ".", "darwin", "arm64"), "undefined: platform")
	err := check(dir, ".", "windows", "amd64")
	assert.ErrorContains(t, err, "a_windows.go:2")
	assert.ErrorContains(t, err, "undefined: missing")
}
