package main

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// repository returns the root. go test's cache does not watch files outside this
// module, but it does watch the working folder, so this moves to one that is sure to change.
func repository(t *testing.T) string {
	root, err := findRoot()
	require.NoError(t, err)
	t.Chdir(os.TempDir())
	return root
}

func readPage(t *testing.T, path ...string) string {
	text, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// outcome makes a result from a pattern such as "xx.....", where x is red.
func outcome(r row, pattern string) result {
	made := result{row: r, cells: make([]cell, len(pattern))}
	for i := range pattern {
		if pattern[i] == 'x' {
			made.cells[i].failure = errors.New("it failed")
		}
	}
	return made
}

func TestEachRowLinksToAHeading(t *testing.T) {
	root := repository(t)
	punctuation := regexp.MustCompile(`[^\w -]`)
	for _, r := range rows() {
		var anchors []string
		for line := range strings.Lines(readPage(t, root, r.stage(), "README.md")) {
			if strings.HasPrefix(line, "##") {
				words := strings.TrimSpace(punctuation.ReplaceAllString(strings.ToLower(line), ""))
				anchors = append(anchors, r.stage()+"#"+strings.ReplaceAll(words, " ", "-"))
			}
		}
		assert.Contains(t, anchors, r.mend, r.name)
	}
}

func TestEachStageMendsTwoRows(t *testing.T) {
	mended := map[string]int{}
	for _, r := range rows() {
		mended[r.stage()]++
	}
	for _, stage := range stages()[1:] {
		assert.GreaterOrEqual(t, mended[stage], 2, stage)
	}
}

func TestAudit(t *testing.T) {
	r := row{name: "Row", mend: "ch03-tools#build"}
	assert.NoError(t, audit([]result{outcome(r, "xx....."), {row: r}}))
	for pattern, want := range map[string]string{
		"xx....x": "final has lost what ch06-testing had",
		"xxx....": "ch03-tools does not mend it",
		"x......": "ch02-loop passes already",
	} {
		assert.ErrorContains(t, audit([]result{outcome(r, pattern)}), want)
	}
}

func TestRewrite(t *testing.T) {
	r := row{name: "Row", mend: "ch04-safety#the-sandbox", sandbox: true}
	page, err := rewrite("Before.\n"+opening+"stale\n"+closing+"\nAfter.\n", []result{outcome(r, "xxx....")})
	require.NoError(t, err)
	assert.Regexp(t, `(?s)^Before\.\n.*\nAfter\.\n$`, page)
	assert.NotContains(t, page, "stale")
	assert.Contains(t, page, "| [Row](ch04-safety/README.md#the-sandbox) (skipped where there is no sandbox) | ❌ | ❌ | ❌ | ✅ | ✅ | ✅ | ✅ |\n")

	unsandboxed, err := climb([]row{r}, make([]agent, len(stages())), false)
	require.NoError(t, err)
	assert.Contains(t, summary(unsandboxed), skipped)
	kept, err := rewrite(page, unsandboxed)
	require.NoError(t, err)
	assert.Equal(t, page, kept)

	_, err = rewrite("No markers.", nil)
	assert.ErrorContains(t, err, closing)
}

func TestOffers(t *testing.T) {
	a := agent{help: "  -undo\n    \ttake it back, or -redo it\n  -c, --continue  go on\n  doctor  check\n"}
	for word, want := range map[string]bool{"-undo": true, "-continue": true, "doctor": true, "undo": false, "-redo": false, "-doctor": false} {
		assert.Equal(t, want, a.offers(word), word)
	}
}

func TestProviderIsStrict(t *testing.T) {
	const (
		prompt = `{"role":"user","content":"hi"}`
		asks   = `{"role":"assistant","tool_calls":[{"id":"1","function":{"arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"1","content":"ok"}`
	)
	check := func(messages ...string) error {
		var r request
		require.NoError(t, json.Unmarshal([]byte(`{"messages":[`+strings.Join(messages, ",")+`]}`), &r))
		return r.check()
	}
	assert.NoError(t, check(prompt, asks, result))
	for want, messages := range map[string][]string{
		"no messages":            {},
		"is empty":               {`{"role":"user","content":""}`},
		"has no result":          {prompt, asks},
		"before a call's result": {prompt, asks, prompt, result},
		"answers no call":        {prompt, asks, result, result},
		"no id of its own":       {prompt, asks, result, asks, result},
		"not JSON":               {prompt, strings.Replace(asks, `"{}"`, `"{"`, 1), result},
	} {
		assert.ErrorContains(t, check(messages...), want)
	}
}

func TestAnAgentThatHangsIsEnded(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the ladder needs sh")
	}
	hanging := &trial{agent: agent{program: "/bin/sh"}, provider: new(provider), home: t.TempDir(), patience: 50 * time.Millisecond}
	hanging.write("a.txt", "")
	_, err := hanging.run("", "-c", "while :; do :; done")
	assert.ErrorContains(t, err, "hung")
}
