package permit

import (
	"fmt"
	"slices"

	"github.com/rung/rung/ch04-safety/internal/cmdline"
)

// denyLine applies the deny rules, which hold in every mode. What one surely
// names is refused. What one may name asks, and no rule or mode settles that.
func (j *judge) denyLine(line cmdline.Line) {
	files := slices.Clone(line.Redirects)
	for _, part := range line.Parts {
		files = append(files, part.Files...)
	}
	for _, m := range j.deny {
		unsure := func(what string) {
			j.concerns = append(j.concerns, concern{why: fmt.Sprintf("%s, so it may break the deny rule %s", what, m.Rule)})
		}
		if m.tool == runCommand && m.pattern == "" {
			j.forbid(m.Rule, "every command")
		}
		if line.Blind && (m.tool == runCommand || m.covers(cmdline.Write, "", true)) {
			unsure("the command cannot be checked: " + line.Doubt)
		}
		for _, part := range line.Parts {
			if m.tool != runCommand {
				break
			}
			if surely, maybe := m.command.Denies(part); surely {
				j.forbid(m.Rule, quote(part))
			} else if maybe && !line.Blind {
				unsure("some of " + quote(part) + " is known only when it runs")
			}
		}
		if i := slices.IndexFunc(files, func(f cmdline.File) bool { return f.Path == "" && m.covers(f.Use, "", true) }); i >= 0 {
			unsure("where " + clip(files[i].Written) + " leads is known only when the command runs")
		}
	}
	seen := map[string]bool{}
	for _, f := range files {
		key := fmt.Sprint(f.Path, f.Use, f.Tree)
		if f.Path == "" || seen[key] || !j.deny.guards(f.Use, "") {
			continue
		}
		seen[key] = true
		p := j.guard.layout.find(f.Path)
		if rule, ok := j.deny.forbidding(p, f.Use, ""); ok {
			j.forbid(rule, p.String())
		} else if f.Tree != nil {
			j.concerns = append(j.concerns, j.denyUnder(p, f.Use, f.Tree)...)
		}
	}
}

// denyUnder refuses a call that takes in a whole folder with a denied file in it.
func (j *judge) denyUnder(top place, use cmdline.Use, tree *cmdline.Tree) []concern {
	if !j.deny.guards(use, j.tool) {
		return nil
	}
	complete := j.survey(top, tree, func(p place, _ bool) bool {
		rule, denied := j.deny.forbidding(p, use, j.tool)
		if denied {
			j.refuse("it takes in all of %s, and the user's rule %s denies %s. Leave that out; the grep tool does so by itself", top, rule, p)
		}
		return !denied
	})
	if !complete {
		return []concern{{why: top.String() + " cannot be checked against the deny rules"}}
	}
	return nil
}
