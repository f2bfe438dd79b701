package eval

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"strings"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/internal/plain"
)

//go:embed page.html
var pageTemplate string

//go:embed page.css
var pageStyle string

// maxEntry keeps a page of a hundred transcripts small enough to open.
const maxEntry = 12_000

// An entry is one part of a message, as the page shows it.
type entry struct{ Kind, Title, Text string }

// page draws the report as one file, which runs no script and fetches nothing.
func (r *results) page(rep report) ([]byte, error) {
	t, err := template.New("page").Funcs(template.FuncMap{
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"trials":  func(task string) []*trial { return r.trials[task] },
		"cells":   func(t taskReport) []string { return t.cells() },
		"means":   func(g groupReport) []string { return g.cells() },
		"passes":  func(t taskReport) string { return t.passes() },
		"along":   along,
		"percent": percent,
		"seconds": seconds,
		"count":   plain.Count,
		"text":    plain.Text,
		"anchor":  anchor,
		"entries": entries,
		"changes": changes,
	}).Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = t.Execute(&page, map[string]any{
		"Report": rep, "Facts": rep.facts(), "Notes": rep.notes(), "Groups": distinct(rep.Groups),
		"Strips": strips(rep), "Quarters": []float64{0, 0.25, 0.5, 0.75, 1},
	})
	return page.Bytes(), err
}

func anchor(task, number int) string { return fmt.Sprintf("trial-%d-%d", task+1, number) }

func entries(messages []llm.Message) []entry {
	var all []entry
	add := func(kind, title, text string) {
		if len(text) > maxEntry {
			text = fmt.Sprintf("%s\n[%d bytes in all; the trial's file has the rest]\n%s",
				plain.Head(text, maxEntry/2), len(text), plain.Tail(text, maxEntry/2))
		}
		if text = strings.Trim(plain.Text(text), "\n"); text != "" {
			all = append(all, entry{kind, title, text})
		}
	}
	for _, m := range messages {
		for _, part := range m.Parts {
			switch p := part.(type) {
			case llm.Text:
				add("said", string(m.Role), string(p))
			case llm.Reasoning:
				add("thought", "reasoning", p.Text)
			case llm.Image:
				add("thought", "image", p.MediaType)
			case llm.Call:
				add("call", "call", p.Name+" "+p.Args)
			case llm.Result:
				if p.Failed {
					add("refused", "failed", p.Parts.Text())
				} else {
					add("result", "result", p.Parts.Text())
				}
			}
		}
	}
	return all
}

// changes returns the lines of a diff, each with its kind.
func changes(diff string) []entry {
	var lines []entry
	for line := range strings.Lines(plain.Text(diff)) {
		kind := ""
		switch {
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "), strings.HasPrefix(line, "@@"):
			kind = "muted"
		case line[0] == '+':
			kind = "pass"
		case line[0] == '-':
			kind = "fail"
		}
		lines = append(lines, entry{Kind: kind, Text: line})
	}
	return lines
}
