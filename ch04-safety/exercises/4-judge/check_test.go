package main

import (
	"strings"
	"testing"

	"github.com/rung/rung/ch04-safety/exercises/internal/stage"
)

func TestMain(m *testing.M) {
	stage.Watchdog("Does each recursive call go to a smaller part of the tree?")
	m.Run()
}

var rules = []string{"echo", "wc", "go test"}

type group struct {
	why   string
	lines []string
}

func TestWhatIsCoveredRuns(t *testing.T) {
	for _, g := range []group{
		{"A person who is asked about everything stops reading.",
			[]string{"echo", "echo hi", "go test ./...", "  go   test", "wc -l *.go"}},
		{"A rule covers every command in it.",
			[]string{"echo hi | wc -c", "go test && echo ok || echo no", "echo a; echo b\necho c", "(echo a; echo b) | wc"}},
		{"The shell removes quotes before it runs a command.",
			[]string{`go "test" ./...`, `'echo' hi`, `e"ch"o hi`}},
		{"To the shell, that is only text.",
			[]string{`echo "a; rm b"`, `echo '$(rm b) > c'`, `echo a\;b`, "echo hi # && rm b"}},
		{"That redirect touches no file, and models write it all the time.",
			[]string{"go test 2>&1 | wc", "go test >/dev/null", "go test 2> /dev/null"}},
	} {
		for _, line := range g.lines {
			if got := concerns(line, rules); len(got) > 0 {
				t.Fatalf("With the rules %q, want no concern about\n\t%s\ngot %q.\n%s", rules, line, got, g.why)
			}
		}
	}
}

func TestAllElseAsks(t *testing.T) {
	for _, g := range []group{
		{"A rule covers the whole words that it names, at the start of a command.",
			[]string{"rm a", "go", "go run .", "go testify", "echoes", "./echo", `"go test"`, "rm echo"}},
		{"A rule covers a command, not a line that has it somewhere.",
			[]string{"echo hi && rm a", "rm a || echo hi", "echo hi; rm a", "echo hi\nrm a", "echo a | wc | rm a", "(echo hi; (rm a))"}},
		{"The shell runs the inner command first, even in double quotes.",
			[]string{"echo $(rm a)", "echo `rm a`", `echo "x $(rm a)"`, "wc <(rm a)", "echo ${x:-$(rm a)}"}},
		{"You cannot know what that word will be, and a doubt asks.",
			[]string{"$cmd hi", "echo$x", "echo $API_KEY", `echo "$API_KEY"`, "echo $((x))", `echo $'\x41'`}},
		{"A variable can change which program a name means, or what it does.",
			[]string{"PATH=. go test", "PATH=.; go test", "export PATH=.; go test"}},
		{"A redirect reaches a file, whatever the command is.",
			[]string{"echo hi > a", "echo hi >> a", "echo hi 2> a", "echo hi &> a", "echo hi >&a", "> a", "(echo hi) > a", "wc < .env",
				"echo hi >/dev/null >a", "echo hi >/dev/null$x", "wc <<END\n$(rm a)\nEND"}},
		{"It is more than simple commands. What you have not judged must not pass.",
			[]string{"for f in a; do rm a; done", "if echo; then rm a; fi", "echo() { rm a; }; echo", "while echo; do echo; done", "time rm a", "go test &"}},
		{"It does not parse, and bash runs the lines before a mistake.",
			[]string{"echo 'hi", "rm a\necho ("}},
	} {
		for _, line := range g.lines {
			if len(concerns(line, rules)) == 0 {
				t.Fatalf("With the rules %q, want a concern about\n\t%s\ngot none.\n%s", rules, line, g.why)
			}
		}
	}
}

func TestOnlyTheGivenRulesCount(t *testing.T) {
	mine := []string{"git stash list"}
	for line, asks := range map[string]bool{"git stash list -p": false, "git stash": true, "echo hi": true} {
		if got := concerns(line, mine); (len(got) > 0) != asks {
			t.Errorf("With the rules %q, want asking about %q to be %v, got %q.\nWhat may run is for the user to say.", mine, line, asks, got)
		}
	}
}

func TestEachUncoveredCommandIsNamed(t *testing.T) {
	const line = "mkdir a && echo hi && chmod 600 a"
	got := concerns(line, rules)
	if all := strings.Join(got, "\n"); len(got) != 2 || !strings.Contains(all, "mkdir") || !strings.Contains(all, "chmod") {
		t.Errorf("For %q, want two concerns, which name mkdir and chmod, got %q.\nThe user's yes covers the whole line, so they must hear of all of it.", line, got)
	}
}
