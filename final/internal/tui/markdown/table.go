package markdown

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// maxTable is the most lines that are held to align their columns. A longer
// table is drawn in parts, each under the heading.
const maxTable = 40

type table struct {
	lines []string // the source
	rows  []string // the lines as they look so far
}

func isRow(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "|") }

func (s *Stream) addRow(line string) {
	if lines := s.table.lines; len(lines) == maxTable {
		s.endTable()
		s.table.lines, s.gap = lines[:2], true
	}
	s.table.lines = append(s.table.lines, strings.TrimSpace(line))
	lines := s.table.lines
	if len(lines) == 2 && strings.Trim(lines[1], "|-: ") != "" { // no table after all
		s.table = table{}
		for _, line := range lines {
			s.emit(s.prose.rows(paragraph{}, line, s.width)...)
		}
		return
	}
	// Glamour stretches a table to the width that it is given.
	widest := 0
	for _, line := range lines {
		widest = max(widest, ansi.StringWidth(line)+3*strings.Count(line, "|"))
	}
	rows := strings.Split(render(newRenderer(min(s.width, widest)), strings.Join(lines, "\n")), "\n")
	s.table.rows = slices.DeleteFunc(rows, func(row string) bool { return strings.TrimSpace(ansi.Strip(row)) == "" })
}

func (s *Stream) endTable() {
	s.emit(s.table.rows...)
	s.table = table{}
}
