package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func numbered(changed func(int) bool) string {
	var b strings.Builder
	for n := 1; n <= 1000; n++ {
		fmt.Fprintln(&b, n, changed(n))
	}
	return b.String()
}

func TestUnified(t *testing.T) {
	before := numbered(func(int) bool { return false })
	assert.Equal(t, "--- a\n+++ b\n@@ -497,7 +497,7 @@\n 497 false\n 498 false\n 499 false\n-500 false\n+500 true\n 501 false\n 502 false\n 503 false\n",
		Unified("a", "b", before, numbered(func(n int) bool { return n == 500 })))

	scattered := Unified("a", "b", before, numbered(func(n int) bool { return n%10 == 0 }))
	assert.Equal(t, 100, strings.Count(scattered, "\n-"))

	assert.Equal(t, "--- a\n+++ b\n@@ -0,0 +1,1 @@\n+x\n\\ No newline at end of file\n", Unified("a", "b", "", "x"))
	assert.Equal(t, "--- a\n+++ b\n@@ -1,1 +1,2 @@\n x\n+x\n", Unified("a", "b", "x\n", "x\nx\n"))
	assert.Empty(t, Unified("a", "b", "x", "x"))
}

func TestChangesFarApartInALongFile(t *testing.T) {
	var lines []string
	for n := range 2*window + 10 {
		lines = append(lines, fmt.Sprintln(n+1))
	}
	before := strings.Join(lines, "")
	lines[0], lines[2*window+9] = "first\n", "last\n"
	assert.Equal(t, "--- a\n+++ b\n@@ -1,4 +1,4 @@\n-1\n+first\n 2\n 3\n 4\n@@ -200007,4 +200007,4 @@\n 200007\n 200008\n 200009\n-200010\n+last\n",
		Unified("a", "b", before, strings.Join(lines, "")))
}
