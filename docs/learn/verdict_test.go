package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplain(t *testing.T) {
	for _, c := range []struct{ name, output, want string }{
		{"sentences", "=== RUN   TestA\n    check_test.go:9: One.\n        Two.\n--- FAIL: TestA (0.00s)\n", "One.\nTwo."},
		{"testify", "    check_test.go:9: \n        \tError Trace:\t/a.go:9\n        \t            \t\t/b.go:3\n" +
			"        \tError:      \tShould be true\n        \tTest:       \tTestA\n        \tMessages:   \tIt matters.\n", "Should be true\nIt matters."},
		{"panic", "--- FAIL: TestA (0.00s)\npanic: boom [recovered, repanicked]\n\ngoroutine 7:\n\t/go/src/testing/testing.go:1 +0x1\n" +
			"\t/r/ch01/exercises/2-gather/gather.go:12 +0x2\n", "It panicked at gather.go:12: boom"},
		{"hang", "panic: test timed out after 1m30s\n\trunning tests:\n", "The check never finished. Look for a loop with no way out, or a wait that nothing ends."},
		{"compiler", "# a/b [a/b.test]\n./x.go:3:1: undefined: y\nFAIL\ta/b [build failed]\n", "./x.go:3:1: undefined: y"},
	} {
		assert.Equal(t, c.want, explain(c.output), c.name)
	}
}

func TestSentence(t *testing.T) {
	for name, want := range map[string]string{
		"TestKeepsTheID/two_calls": "Keeps the ID: two calls",
		"TestFollowsTheIDs":        "Follows the IDs",
		"TestNeverUsesAnIDTwice":   "Never uses an ID twice",
		"TestMarksACallWithNoName": "Marks a call with no name",
		"TestStopsAtCtrlCInATool":  "Stops at Ctrl-C in a tool",
		"TestRetriesA429":          "Retries a 429",
	} {
		assert.Equal(t, want, sentence(name))
	}
}

func TestNoTestsIsNoPass(t *testing.T) {
	assert.False(t, readVerdict(`{"Action":"skip"}`, true).passed)
}
