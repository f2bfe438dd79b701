//go:build integration && linux

package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLadder(t *testing.T) {
	root := repository(t)
	require.True(t, haveSandbox(), "this test needs a bubblewrap that works; see docs/sandbox.md")
	agents, err := build(root, t.TempDir())
	require.NoError(t, err)
	results, err := climb(rows(), agents, true)
	require.NoError(t, err)
	assert.NoError(t, audit(results))

	page := readPage(t, root, "README.md")
	fresh, err := rewrite(page, results)
	require.NoError(t, err)
	assert.Equal(t, strings.Split(fresh, "\n"), strings.Split(page, "\n"), "run: go run ./docs/ladder")
}
