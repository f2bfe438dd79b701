module github.com/rung/rung/ch01-map

go 1.26.0

require (
	github.com/sashabaranov/go-openai v1.43.0
	github.com/rung/rung/internal v0.0.0
	github.com/stretchr/testify v1.12.1
)

require (
	github.com/joho/godotenv v1.5.1 // indirect
	go.yaml.in/yaml/v3 v3.0.5 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/term v0.48.0 // indirect
	golang.org/x/text v0.44.0 // indirect
)

replace github.com/rung/rung/internal => ../internal
