package llm

// A TextDelta is the next piece of the reply's text.
type TextDelta struct {
	Text string `json:"text"`
}

// A ReasoningDelta is the next piece of the reply's reasoning.
type ReasoningDelta struct {
	Text string `json:"text"`
}

// Discard withdraws the deltas of a reply that broke off. They are in no history.
type Discard struct{}

// Usage counts the tokens of one request. It is emitted when the reply is whole.
type Usage struct {
	Input  int `json:"input_tokens"`
	Cached int `json:"cached_tokens"` // the part of Input that the provider had cached
	Output int `json:"output_tokens"`
}

// Kind returns "text".
func (TextDelta) Kind() string { return "text" }

// Kind returns "reasoning".
func (ReasoningDelta) Kind() string { return "reasoning" }

// Kind returns "discard".
func (Discard) Kind() string { return "discard" }

// Kind returns "usage".
func (Usage) Kind() string { return "usage" }

// Add counts more into u.
func (u *Usage) Add(more Usage) {
	u.Input += more.Input
	u.Cached += more.Cached
	u.Output += more.Output
}
