package markdown

import (
	"regexp"
	"strings"
	"sync"

	"charm.land/glamour/v2"
	styles "charm.land/glamour/v2/ansi"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Glamour decodes character references, which would turn &#27; into a real
// escape, and drops what looks like HTML, such as the end of List<T>. So it is
// given these two noncharacters in place of & and <.
const ampersand, lessThan = "\ufdd0", "\ufdd1"

// guard starts a text that Glamour must not take for a list or a code block.
const guard = "\ufdd2 "

var (
	hyperlink = pattern("\x1b]8;[^\a\x1b]*(\a|\x1b\\\\)")
	opening   = pattern(`^( *)((?:> ?)*)(?:([-*+]|\d{1,9}[.)]) +(\[[ xX]\] )?)?`)
	heading   = pattern(`^(#{1,6} |([-*_] *){3,}$)`)
)

// pattern compiles on first use, since a run with no terminal needs none.
func pattern(text string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(text) })
}

// A paragraph is the shape of one line of prose. Lists are laid out here because
// Glamour needs a whole list to number it, and does not hang its items.
type paragraph struct {
	first, rest string // what goes before its first row, and before the others
	carry       string // text that is drawn already, but does not fill its row
	block       bool   // a heading or a rule
}

// parse splits a line into its shape and its text.
func parse(line string) (paragraph, string) {
	if heading().MatchString(line) {
		return paragraph{block: true}, line
	}
	m := opening().FindStringSubmatch(line)
	margin, marker := m[1], m[3]
	if depth := strings.Count(m[2], ">"); depth > 0 {
		margin += lipgloss.NewStyle().Faint(true).Render(strings.Repeat("│ ", depth))
	}
	if len(marker) == 1 {
		marker = "•"
	}
	if marker != "" {
		marker += " " + m[4]
	}
	hang := strings.Repeat(" ", ansi.StringWidth(marker))
	return paragraph{first: margin + marker, rest: margin + hang}, line[len(m[0]):]
}

// prose draws text with Glamour. The zero value is ready.
type prose struct{ renderer *glamour.TermRenderer }

// rows draws the end of a paragraph.
func (r *prose) rows(p paragraph, text string, width int) []string {
	rows := r.advance(&p, text, width)
	return append(rows, p.first+p.carry)
}

// advance returns the rows that text fills, and keeps the remainder in p.
func (r *prose) advance(p *paragraph, text string, width int) []string {
	if ansi.StringWidth(p.rest) > width/2 {
		p.first, p.rest = strings.TrimLeft(p.first, " "), ""
		p.carry, p.first = p.first+p.carry, ""
	}
	if r.renderer == nil {
		r.renderer = newRenderer(0)
	}
	// The spaces at either end are where a long line was cut, and Glamour would drop them.
	words := strings.TrimLeft(text, " ")
	drawn := p.carry + text[:len(text)-len(words)]
	if p.block {
		drawn += render(r.renderer, words)
	} else if words != "" {
		drawn += strings.Replace(render(r.renderer, guard+words), guard, "", 1)
	}
	rows := strings.Split(lipgloss.Wrap(drawn, width-ansi.StringWidth(p.rest), ""), "\n")
	rows, p.carry, p.block = rows[:len(rows)-1], rows[len(rows)-1], false
	for i := range rows {
		rows[i], p.first = p.first+rows[i], p.rest
	}
	return rows
}

// breakPoint returns where to cut text: before a space outside code, bold text and links, if there is one.
func breakPoint(text string) int {
	for at := len(text); at > len(text)/3; {
		at = strings.LastIndexByte(text[:at], ' ')
		head := text[:max(at, 0)]
		if head != "" && strings.Count(head, "`")%2 == 0 && strings.Count(head, "**")%2 == 0 &&
			strings.Count(head, "[") <= strings.Count(head, "]") {
			return at
		}
	}
	return len(text)
}

func render(r *glamour.TermRenderer, source string) string {
	if r == nil {
		return source
	}
	out, err := r.Render(strings.ReplaceAll(strings.ReplaceAll(source, "&", ampersand), "<", lessThan))
	if err != nil {
		return source
	}
	// A link's target is shown beside its text, and never hidden behind it.
	out = hyperlink().ReplaceAllString(out, "")
	return strings.Trim(strings.ReplaceAll(strings.ReplaceAll(out, ampersand, "&"), lessThan, "<"), "\n")
}

// newRenderer uses only the terminal's own palette, which suits its background whatever that is.
func newRenderer(width int) *glamour.TermRenderer {
	yes, cyan := new(true), new("6")
	block := func(p styles.StylePrimitive) styles.StyleBlock { return styles.StyleBlock{StylePrimitive: p} }
	r, _ := glamour.NewTermRenderer(glamour.WithWordWrap(width), glamour.WithInlineTableLinks(true), glamour.WithStyles(styles.StyleConfig{
		Heading:        block(styles.StylePrimitive{Bold: yes}),
		H1:             block(styles.StylePrimitive{Underline: yes}),
		Strong:         styles.StylePrimitive{Bold: yes},
		Emph:           styles.StylePrimitive{Italic: yes},
		Strikethrough:  styles.StylePrimitive{CrossedOut: yes},
		Code:           block(styles.StylePrimitive{Color: cyan}),
		Link:           styles.StylePrimitive{Color: cyan, Underline: yes},
		Image:          styles.StylePrimitive{Color: cyan, Underline: yes},
		HorizontalRule: styles.StylePrimitive{Faint: yes, Format: "────────"},
	}))
	return r // nil on an error, and then the source is shown
}
