package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// A table is rows of cells, of which the first is the heading. It prints as Markdown.
type table [][]string

func (t table) String() string {
	var b strings.Builder
	for i, row := range t {
		for _, cell := range row {
			b.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
		}
		b.WriteString("|\n")
		if i == 0 {
			b.WriteString(strings.Repeat("|---", len(row)) + "|\n")
		}
	}
	return b.String()
}

// number gives about three digits, which is more than any of these measures deserves.
func number(x float64) string {
	switch {
	case x < 10:
		return fmt.Sprintf("%.2f", x)
	case x < 100:
		return fmt.Sprintf("%.1f", x)
	}
	return fmt.Sprintf("%.0f", x)
}

func verdict(goal string, met bool) string {
	if met {
		return goal + ": met"
	}
	return goal + ": **missed**"
}

func medianOf[T any](all []T, figure func(T) float64) float64 {
	figures := make([]float64, len(all))
	for i, one := range all {
		figures[i] = figure(one)
	}
	slices.Sort(figures)
	return (figures[(len(all)-1)/2] + figures[len(all)/2]) / 2
}

func mean[T int | time.Duration](all []T) (sum T) {
	for _, one := range all {
		sum += one
	}
	return sum / T(len(all))
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }
