// Package diff compares two texts line by line.
package diff

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

const context = 3 // lines, as the library gives

var hunkStart = regexp.MustCompile(`(?m)^@@ -(\d+)(,\d+) \+(\d+)(,\d+) @@$`)

// Unified returns a unified diff, or "" if the texts are equal.
//
// It uses the Go project's anchored diff, whose time stays near linear. Searches
// for the shortest diff give up after a few dozen changes, and then report every
// line between them as changed.
func Unified(oldName, newName, before, after string) string {
	if before == after {
		return ""
	}
	// One change in a large file should not cost a table of all its lines.
	start, end := sharedLines(before, after)
	skipped := strings.Count(before[:start], "\n")
	out := string(diff.Diff("a", []byte(before[start:len(before)-end]), "b", []byte(after[start:len(after)-end])))
	_, hunks, _ := strings.Cut(out, "+++ b\n")
	hunks = hunkStart.ReplaceAllStringFunc(hunks, func(header string) string {
		m := hunkStart.FindStringSubmatch(header)
		from, _ := strconv.Atoi(m[1])
		to, _ := strconv.Atoi(m[3])
		return fmt.Sprintf("@@ -%d%s +%d%s @@", from+skipped, m[2], to+skipped, m[4])
	})
	return "--- " + oldName + "\n+++ " + newName + "\n" + hunks
}

// sharedLines returns how many bytes at each end can be left out: whole lines
// that are the same in both, less those needed for context.
func sharedLines(a, b string) (start, end int) {
	n := min(len(a), len(b))
	for start < n && a[start] == b[start] {
		start++
	}
	start = strings.LastIndexByte(a[:start], '\n') + 1
	for end < n-start && a[len(a)-1-end] == b[len(b)-1-end] {
		end++
	}
	for range context {
		start = strings.LastIndexByte(a[:max(start-1, 0)], '\n') + 1
	}
	for range context + 1 {
		_, rest, _ := strings.Cut(a[len(a)-end:], "\n")
		end = len(rest)
	}
	return start, end
}
