package main

import "unicode/utf8"

const marker = "[cut]"

// Clip returns text if it fits in limit bytes, and otherwise its two ends.
// The text must be valid UTF-8, and the limit at least 16.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	each := (limit - len(marker)) / 2
	from, to := each, len(text)-each
	for from > 0 && !utf8.RuneStart(text[from]) {
		from--
	}
	for to < len(text) && !utf8.RuneStart(text[to]) {
		to++
	}
	return text[:from] + marker + text[to:]
}
