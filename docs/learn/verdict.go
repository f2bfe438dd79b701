package main

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A verdict is what a check said, without go test's own noise.
type verdict struct {
	passed bool
	broken string  // why no test ran: usually the compiler's words
	points []point // the tests that have something to say, in order
}

// A point is one test.
type point struct {
	name   string
	passed bool
	reason string
}

// readVerdict reads the output of go test -json.
func readVerdict(output string, passed bool) verdict {
	var names []string
	said, ended := map[string]string{}, map[string]string{}
	for line := range strings.Lines(output) {
		var e struct{ Action, Test, Output string }
		if json.Unmarshal([]byte(line), &e) != nil {
			e.Output = line
		}
		said[e.Test] += e.Output
		switch e.Action {
		case "run":
			names = append(names, e.Test)
		case "pass", "fail", "skip":
			ended[e.Test] = e.Action
		}
	}
	if len(names) == 0 {
		if passed {
			return verdict{broken: "There is no test to run."}
		}
		return verdict{broken: explain(said[""])}
	}
	v := verdict{passed: passed}
	for _, name := range names {
		p := point{name: sentence(name), passed: ended[name] == "pass"}
		if !p.passed {
			p.reason = explain(said[name])
		}
		parent := slices.ContainsFunc(names, func(other string) bool { return strings.HasPrefix(other, name+"/") })
		if ended[name] != "skip" && (!parent || p.reason != "") {
			v.points = append(v.points, p)
		}
	}
	if rest := explain(said[""]); !passed && rest != "" {
		v.points = append(v.points, point{name: "The check stopped early", reason: rest})
	}
	return v
}

func (v verdict) failures() []point {
	return slices.DeleteFunc(slices.Clone(v.points), func(p point) bool { return p.passed })
}

// explain keeps the sentences in a test's output.
func explain(output string) string {
	output, crash, crashed := strings.Cut("\n"+output, "\npanic: ")
	noise := regexp.MustCompile(`^(=== [A-Z]+ |\s*--- [A-Z]+: |FAIL\b|PASS$|exit status \d|# \S+( \[.*\])?$)`)
	prefix := regexp.MustCompile(`^    (\S+\.go:\d+: ?|    )`)
	label := regexp.MustCompile(`^\t([A-Za-z ]+:)? *\t`) // testify's table
	var lines []string
	hidden := false
	for line := range strings.SplitSeq(output, "\n") {
		if noise.MatchString(line) {
			continue
		}
		line = prefix.ReplaceAllString(line, "")
		if match := label.FindStringSubmatch(line); match == nil {
			hidden = false
		} else if line = line[len(match[0]):]; match[1] != "" {
			hidden = match[1] == "Error Trace:" || match[1] == "Test:"
		}
		if !hidden && strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	if crashed {
		lines = append(lines, explainCrash(crash))
	}
	return strings.Join(lines, "\n")
}

// explainCrash turns a stack dump into its cause and the nearest line of the exercise.
func explainCrash(dump string) string {
	cause, _, _ := strings.Cut(dump, "\n")
	cause, _, _ = strings.Cut(cause, " [recovered")
	if strings.HasPrefix(cause, "test timed out") {
		return "The check never finished. Look for a loop with no way out, or a wait that nothing ends."
	}
	if place := submatch(`/exercises/[^/]+/(\S+\.go:\d+)`, dump); place != "" {
		return "It panicked at " + place + ": " + cause
	}
	return "It panicked: " + cause
}

// sentence turns TestKeepsTheID/two_calls into "Keeps the ID: two calls".
func sentence(test string) string {
	name, rest, _ := strings.Cut(strings.TrimPrefix(test, "Test"), "/")
	for _, boundary := range []string{`([a-z0-9])([A-Z])`, `([A-Z])([A-Z][a-z])`, `([A-Za-z])([0-9])`} {
		name = regexp.MustCompile(boundary).ReplaceAllString(name, "$1 $2")
	}
	words := strings.Fields(strings.NewReplacer("_", " ", "I Ds", "IDs", "Ctrl C", "Ctrl-C").Replace(name))
	for i, word := range words {
		if i > 0 && !strings.ContainsFunc(word[1:], unicode.IsUpper) {
			words[i] = strings.ToLower(word)
		}
	}
	name = strings.Join(words, " ")
	if rest != "" {
		name += ": " + strings.ReplaceAll(rest, "_", " ")
	}
	return name
}
