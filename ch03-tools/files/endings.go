package files

import "strings"

func toLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// usualEnding returns the ending that most lines of text have.
func usualEnding(text string) string {
	if 2*strings.Count(text, "\r\n") > strings.Count(text, "\n") {
		return "\r\n"
	}
	return "\n"
}

// A cursor moves forward through text, counting as toLF(text) does.
type cursor struct {
	text    string
	at, lf  int // the position in text, and in toLF(text)
	lineEnd int // just past the newline that lineEnding last looked at
	ending  string
}

// seek moves to a position in toLF(text), and returns the same one in text.
func (c *cursor) seek(lf int) int {
	for ; c.lf < lf; c.lf++ {
		if strings.HasPrefix(c.text[c.at:], "\r\n") {
			c.at++
		}
		c.at++
	}
	return c.at
}

// lineEnding returns the ending of the cursor's line, or of the line before if
// it has none.
func (c *cursor) lineEnding() string {
	if c.at < c.lineEnd {
		return c.ending
	}
	newline := strings.IndexByte(c.text[c.at:], '\n')
	if newline >= 0 {
		newline += c.at
		c.lineEnd = newline + 1
	} else {
		newline = strings.LastIndexByte(c.text, '\n')
		c.lineEnd = len(c.text) + 1
	}
	c.ending = "\n"
	if newline > 0 && c.text[newline-1] == '\r' {
		c.ending = "\r\n"
	}
	return c.ending
}
