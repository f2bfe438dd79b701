package compact

import (
	"unicode/utf8"

	"github.com/rung/rung/ch02-loop/llm"
)

const (
	framingTokens = 4    // around each message, call and tool
	imageTokens   = 1600 // providers scale a large image down to about this
)

// Estimate guesses the tokens in req, or in any part of one, without a
// tokenizer: each provider has its own, and some keep it secret.
// [Model.Measure] gives the guess as corrected by the provider's counts.
func Estimate(req llm.Request) int {
	tokens := estimateText(req.System) + weigh(req.Messages, -1)
	for _, t := range req.Tools {
		tokens += framingTokens + estimateText(t.Name) + estimateText(t.Description) + estimateText(string(t.Schema))
	}
	return tokens
}

// weigh estimates messages, without the one at except.
func weigh(messages []llm.Message, except int) (tokens int) {
	for i, m := range messages {
		if i != except {
			tokens += estimateMessage(m)
		}
	}
	return tokens
}

func estimateMessage(m llm.Message) int { return framingTokens + estimateParts(m.Parts) }

func estimateParts(parts llm.Parts) (tokens int) {
	for _, part := range parts {
		switch p := part.(type) {
		case llm.Text:
			tokens += estimateText(string(p))
		case llm.Image:
			tokens += imageTokens
		case llm.Reasoning:
			// Hidden reasoning comes back encrypted, at several bytes for each of its own.
			tokens += max(estimateText(p.Text), len(p.Opaque.Data)/8)
		case llm.Call:
			tokens += framingTokens + estimateText(p.ID) + estimateText(p.Name) + estimateText(p.Args)
		case llm.Result:
			tokens += estimateText(p.CallID) + estimateParts(p.Parts)
		}
	}
	return tokens
}

// estimateText weighs each character by its kind. Bytes alone would not do:
// a digit or a Chinese character is most of a token, and a letter a fraction.
func estimateText(s string) int {
	var hundredths int64
	for _, r := range s {
		switch {
		case r == ' ' || r == '\t':
			hundredths += 12
		case 'a' <= r && r <= 'z':
			hundredths += 22
		case 'A' <= r && r <= 'Z':
			hundredths += 55
		case '0' <= r && r <= '9':
			hundredths += 100
		case r < utf8.RuneSelf:
			hundredths += 55
		case r < 0x800: // Greek, Cyrillic, Arabic and accented letters
			hundredths += 45
		case r < 0x10000: // Chinese, Japanese, Korean
			hundredths += 90
		default: // emoji
			hundredths += 200
		}
	}
	return int((hundredths + 99) / 100)
}
