// Wrong: one CRLF anywhere makes it a CRLF file, though its last lines end in LF.

package main

import (
	"errors"
	"fmt"
	"strings"
)

// set returns text with key set to value, and every other byte as it was.
// The model reads its errors.
func set(text, key, value string, create bool) (string, error) {
	if key == "" || strings.Contains(key, "=") || !readsBack(key) || !readsBack(value) {
		return "", errors.New("a key or a value cannot hold # or a line break, or have space at its ends; a key cannot be empty or hold =")
	}
	var (
		match setting
		lines []int
		keys  []string
	)
	for _, s := range settings(text) {
		keys = append(keys, s.key)
		if s.key == key {
			match, lines = s, append(lines, s.line)
		}
	}
	switch {
	case len(lines) > 1:
		return "", fmt.Errorf("%q is set on lines %v; remove all but one with edit_file", key, lines)
	case len(lines) == 1:
		return text[:match.start] + value + text[match.end:], nil
	case !create:
		return "", fmt.Errorf("%q is not among the keys %q; set create to add it", key, keys)
	}
	return addLine(text, key+"="+value), nil
}

const (
	byteOrderMark = "\ufeff"
	space         = " \t"
)

func readsBack(s string) bool {
	return !strings.ContainsAny(s, "#\r\n") && s == strings.Trim(s, space)
}

// A setting's value is text[start:end].
type setting struct {
	key              string
	line, start, end int
}

func settings(text string) (all []setting) {
	body := strings.TrimPrefix(text, byteOrderMark)
	offset, number := len(text)-len(body), 1
	for line := range strings.Lines(body) {
		content, _, _ := strings.Cut(line, "#")
		content = strings.TrimRight(content, space+"\r\n")
		if key, value, ok := strings.Cut(content, "="); ok {
			end := offset + len(content)
			start := end - len(strings.TrimLeft(value, space))
			all = append(all, setting{strings.Trim(key, space), number, start, end})
		}
		offset, number = offset+len(line), number+1
	}
	return all
}

func addLine(text, line string) string {
	ending := "\n"
	if strings.Contains(text, "\r\n") {
		ending = "\r\n"
	}
	if strings.TrimPrefix(text, byteOrderMark) != "" && !strings.HasSuffix(text, "\n") {
		text += ending
	}
	return text + line + ending
}
