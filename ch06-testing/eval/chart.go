package eval

import (
	"fmt"
	"math"
	"strings"
)

// A strip is a chart with a dot for each trial: passes in one row, failures below.
type strip struct {
	Title string
	Ticks []mark
	Dots  []mark
}

type mark struct {
	X       float64 // from 0 to 1
	Y       int     // in pixels
	Text    string
	Anchor  string
	Outcome outcome
}

// along places a share on a chart's axis. Percentages let a chart stretch while its text does not.
func along(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

func strips(r report) []strip {
	short := func(n float64) string { return strings.Replace(amount(n), ".0", "", 1) }
	var all []strip
	for _, measure := range []struct {
		title string
		least float64 // the smallest step between ticks
		show  func(float64) string
		of    func(brief) *float64
	}{
		{"Steps", 1, short, func(b brief) *float64 { return new(float64(b.Steps)) }},
		{"Tokens", 1, short, func(b brief) *float64 {
			if b.Usage == nil {
				return nil
			}
			return new(float64(b.Usage.Input + b.Usage.Output))
		}},
		{"Seconds", 0.1, func(s float64) string { return fmt.Sprint(math.Round(s*10) / 10) }, func(b brief) *float64 { return &b.Seconds }},
		{"Cost", 0.0001, func(d float64) string { return fmt.Sprintf("$%.3g", d) }, func(b brief) *float64 { return b.Cost }},
	} {
		s, most := strip{Title: measure.title}, 0.0
		for i, task := range r.Tasks {
			for _, b := range task.Trials {
				if v := measure.of(b); v != nil && b.Outcome != errored {
					y := 10 + len(s.Dots)*7%25 // spread out, so that equal values stay apart
					if b.Outcome == failed {
						y += 44
					}
					text := fmt.Sprintf("%s #%d: %s", task.Name, b.Number, measure.show(*v))
					s.Dots, most = append(s.Dots, mark{*v, y, text, anchor(i, b.Number), b.Outcome}), max(most, *v)
				}
			}
		}
		if len(s.Dots) == 0 {
			continue
		}
		step := roundUp(max(most/4, measure.least))
		steps := max(math.Ceil(most/step), 1)
		for i := 0.0; i <= steps; i++ {
			s.Ticks = append(s.Ticks, mark{X: i / steps, Text: measure.show(i * step)})
		}
		for i := range s.Dots {
			s.Dots[i].X /= steps * step
		}
		all = append(all, s)
	}
	return all
}

// roundUp returns the next of 1, 2, 5, 10, 20 and so on, or of their fractions.
func roundUp(v float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(v)))
	for _, times := range []float64{1, 2, 5} {
		if v <= times*unit {
			return times * unit
		}
	}
	return 10 * unit
}
