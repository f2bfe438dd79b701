module github.com/rung/rung/final

go 1.26.0

require (
	charm.land/bubbles/v2 v2.2.2
	charm.land/bubbletea/v2 v2.2.0
	charm.land/glamour/v2 v2.0.1
	charm.land/lipgloss/v2 v2.1.1
	github.com/JohannesKaufmann/html-to-markdown/v2 v2.5.2
	github.com/agnivade/levenshtein v1.2.2
	github.com/alecthomas/chroma/v2 v2.14.0
	github.com/aymanbagabas/go-udiff v0.4.2
	github.com/bmatcuk/doublestar/v4 v4.10.7
	github.com/charmbracelet/colorprofile v0.4.3
	github.com/charmbracelet/x/ansi v0.12.0
	github.com/charmbracelet/x/vt v0.1.0
	github.com/creack/pty v1.1.24
	github.com/google/jsonschema-go v0.4.3
	github.com/joho/godotenv v1.5.1
	github.com/rivo/uniseg v0.4.7
	github.com/rogpeppe/go-internal v1.16.0
	github.com/sashabaranov/go-openai v1.43.0
	github.com/rung/rung/ch01-map v0.0.0
	github.com/rung/rung/ch02-loop v0.0.0
	github.com/rung/rung/ch03-tools v0.0.0
	github.com/rung/rung/ch04-safety v0.0.0
	github.com/rung/rung/ch05-persistence v0.0.0
	github.com/rung/rung/ch06-testing v0.0.0
	github.com/rung/rung/internal v0.0.0
	github.com/spf13/cobra v1.10.2
	github.com/spf13/pflag v1.0.10
	github.com/stretchr/testify v1.12.1
	go.yaml.in/yaml/v3 v3.0.6
	golang.org/x/net v0.61.0
	golang.org/x/sys v0.50.0
	golang.org/x/term v0.48.0
	golang.org/x/text v0.44.0
	pgregory.net/rapid v1.3.0
)

replace (
	github.com/rung/rung/ch01-map => ../ch01-map
	github.com/rung/rung/ch02-loop => ../ch02-loop
	github.com/rung/rung/ch03-tools => ../ch03-tools
	github.com/rung/rung/ch04-safety => ../ch04-safety
	github.com/rung/rung/ch05-persistence => ../ch05-persistence
	github.com/rung/rung/ch06-testing => ../ch06-testing
	github.com/rung/rung/internal => ../internal
)
