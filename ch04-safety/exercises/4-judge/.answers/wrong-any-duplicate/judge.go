// Wrong: it takes every >& for 2>&1, though >&name writes a file.

package main

import (
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// concerns returns the reasons to ask before running line. With none, it runs.
func concerns(line string, rules []string) []string {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return []string{"it does not parse: " + err.Error()}
	}
	return judge(rules, file.Stmts...)
}

func judge(rules []string, stmts ...*syntax.Stmt) (found []string) {
	for _, stmt := range stmts {
		if stmt.Background {
			found = append(found, "it leaves a command in the background")
		}
		for _, redirect := range stmt.Redirs {
			if !harmless(redirect) {
				found = append(found, "it redirects with "+redirect.Op.String())
			}
		}
		switch cmd := stmt.Cmd.(type) {
		case *syntax.CallExpr:
			found = append(found, judgeCall(rules, cmd)...)
		case *syntax.BinaryCmd:
			found = append(found, judge(rules, cmd.X, cmd.Y)...)
		case *syntax.Subshell:
			found = append(found, judge(rules, cmd.Stmts...)...)
		default:
			found = append(found, "it is more than simple commands")
		}
	}
	return found
}

func judgeCall(rules []string, call *syntax.CallExpr) []string {
	if len(call.Assigns) > 0 {
		return []string{"it sets a variable"}
	}
	var words []string
	for _, arg := range call.Args {
		word, ok := literal(arg.Parts)
		if !ok {
			return []string{"a word is not known until it runs"}
		}
		words = append(words, word)
	}
	for _, rule := range rules {
		start := strings.Fields(rule)
		if len(words) >= len(start) && slices.Equal(words[:len(start)], start) {
			return nil
		}
	}
	return []string{fmt.Sprintf("no rule covers %q", strings.Join(words, " "))}
}

// literal returns a word without its quotes, if the shell would expand nothing in it.
func literal(parts []syntax.WordPart) (string, bool) {
	var word strings.Builder
	for _, part := range parts {
		text, ok := "", false
		switch part := part.(type) {
		case *syntax.Lit:
			text, ok = part.Value, true
		case *syntax.SglQuoted:
			text, ok = part.Value, !part.Dollar
		case *syntax.DblQuoted:
			text, ok = literal(part.Parts)
			ok = ok && !part.Dollar
		}
		if !ok {
			return "", false
		}
		word.WriteString(text)
	}
	return word.String(), true
}

func harmless(r *syntax.Redirect) bool {
	from := ""
	if r.N != nil {
		from = r.N.Value
	}
	to, _ := literal(r.Word.Parts)
	switch r.Op {
	case syntax.RdrOut:
		return (from == "" || from == "2") && to == "/dev/null"
	case syntax.DplOut:
		return true
	}
	return false
}
