// Package diff compares two texts line by line.
package diff

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

const (
	context = 3 // lines, as the library gives
	// window is how many lines are compared at once, since each takes some 100 bytes.
	// Across its edge the diff is still right, but may be longer than it need be.
	window = 100_000
)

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
	var out strings.Builder
	out.WriteString("--- " + oldName + "\n+++ " + newName + "\n")
	// One change in a large file should not cost a table of all its lines.
	start, end := sharedLines(before, after)
	skipped := strings.Count(before[:start], "\n")
	before, after = before[start:len(before)-end], after[start:len(after)-end]
	for from, to := skipped, skipped; before != "" || after != ""; {
		a, b := firstLines(before), firstLines(after)
		if a != b {
			out.WriteString(hunks(a, b, from, to))
		}
		from, to = from+strings.Count(a, "\n"), to+strings.Count(b, "\n")
		before, after = before[len(a):], after[len(b):]
	}
	return out.String()
}

// firstLines returns at most a window of lines.
func firstLines(text string) string {
	size, n := 0, 0
	for line := range strings.Lines(text) {
		if n++; n > window {
			break
		}
		size += len(line)
	}
	return text[:size]
}

// hunks compares two parts that have so many lines before them.
func hunks(a, b string, beforeA, beforeB int) string {
	_, text, _ := strings.Cut(string(diff.Diff("a", []byte(a), "b", []byte(b))), "+++ b\n")
	return hunkStart.ReplaceAllStringFunc(text, func(header string) string {
		m := hunkStart.FindStringSubmatch(header)
		from, _ := strconv.Atoi(m[1])
		to, _ := strconv.Atoi(m[3])
		return fmt.Sprintf("@@ -%d%s +%d%s @@", from+beforeA, m[2], to+beforeB, m[4])
	})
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
