package markdown

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

// A fence is an open code block.
type fence struct {
	mark, language string
	lexer          chroma.Lexer // looked up at the first line
	open           string       // the line that began a string or a comment which has not ended
}

// opensFence returns nil unless line starts a code block.
func opensFence(line string) *fence {
	line = strings.TrimSpace(line)
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return nil
	}
	info := strings.TrimLeft(line, line[:1])
	if strings.Contains(info, "`") {
		return nil
	}
	language, _, _ := strings.Cut(strings.TrimSpace(info), " ")
	return &fence{mark: line[:len(line)-len(info)], language: language}
}

func (f *fence) closedBy(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, f.mark) && strings.Trim(line, f.mark[:1]) == ""
}

// add draws the next line of the block.
func (f *fence) add(line string) string {
	row, unfinished := f.highlight(line)
	if !unfinished {
		f.open = ""
	} else if f.open == "" {
		f.open = line + "\n"
	}
	return row
}

// highlight also reports whether line ends inside a string or a comment.
func (f *fence) highlight(line string) (row string, unfinished bool) {
	if f.lexer == nil {
		if f.lexer = lexers.Fallback; f.language != "" {
			if known := lexers.Get(f.language); known != nil {
				f.lexer = chroma.Coalesce(known)
			}
		}
	}
	tokens, err := chroma.Tokenise(f.lexer, nil, f.open+line+"\n")
	if err != nil {
		return "  " + line, false
	}
	var drawn, text strings.Builder
	skip := len(f.open)
	for _, token := range tokens {
		n := min(skip, len(token.Value))
		skip -= n
		if value := strings.TrimSuffix(token.Value[n:], "\n"); value != "" {
			text.WriteString(value)
			drawn.WriteString(styleOf(token.Type).Render(value))
		}
		unfinished = token.Type.InSubCategory(chroma.LiteralString) || token.Type == chroma.CommentMultiline
	}
	if text.String() != line { // a lexer may drop what it does not expect
		return "  " + line, false
	}
	return "  " + drawn.String(), unfinished
}

func styleOf(t chroma.TokenType) lipgloss.Style {
	style := lipgloss.NewStyle()
	switch {
	case t.InCategory(chroma.Comment), t == chroma.GenericSubheading:
		return style.Faint(true)
	case t == chroma.KeywordType, t == chroma.NameBuiltin, t == chroma.NameTag, t.InSubCategory(chroma.LiteralNumber):
		return style.Foreground(lipgloss.Cyan)
	case t.InCategory(chroma.Keyword):
		return style.Foreground(lipgloss.Magenta)
	case t.InSubCategory(chroma.LiteralString), t == chroma.GenericInserted:
		return style.Foreground(lipgloss.Green)
	case t == chroma.GenericDeleted:
		return style.Foreground(lipgloss.Red)
	case t == chroma.NameFunction, t == chroma.NameClass:
		return style.Bold(true)
	}
	return style
}
