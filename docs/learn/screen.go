package main

import (
	"fmt"
	"io"
	"os"
	"runtime"
	"strings"
)

// A screen is the output. A terminal gets colour.
type screen struct {
	io.Writer
	terminal bool
}

func newScreen(f *os.File) screen {
	info, err := f.Stat()
	terminal := err == nil && info.Mode()&os.ModeCharDevice != 0
	// The old Windows console prints escape codes unless told otherwise.
	oldConsole := runtime.GOOS == "windows" && os.Getenv("WT_SESSION") == ""
	return screen{f, terminal && !oldConsole && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

func (s screen) say(format string, args ...any) {
	fmt.Fprintln(s, strings.TrimRight(fmt.Sprintf(format, args...), " "))
}

func (s screen) clear() {
	if s.terminal {
		fmt.Fprint(s, "\x1b[H\x1b[2J")
	} else {
		s.say("")
	}
}

func (s screen) paint(code, text string) string {
	if !s.terminal {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

func (s screen) bold(text string) string  { return s.paint("1", text) }
func (s screen) faint(text string) string { return s.paint("2", text) }
func (s screen) good() string             { return s.paint("32", "✓") }
func (s screen) bad() string              { return s.paint("31", "✗") }

func (s screen) bar(done, total int) string {
	const width = 24
	full := done * width / max(total, 1)
	return s.paint("32", strings.Repeat("█", full)) + s.faint(strings.Repeat("░", width-full))
}

// indent sets text in from the margin, and breaks its long lines between words.
func indent(text string) string {
	const margin, width = "    ", 96
	var lines []string
	for line := range strings.SplitSeq(strings.TrimRight(text, "\n"), "\n") {
		for len(line) > width {
			space := strings.LastIndexByte(line[:width], ' ')
			if space < width/2 {
				break
			}
			lines, line = append(lines, margin+line[:space]), line[space+1:]
		}
		lines = append(lines, strings.TrimRight(margin+line, " "))
	}
	return strings.Join(lines, "\n")
}
