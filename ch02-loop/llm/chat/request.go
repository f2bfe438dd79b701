package chat

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/rung/rung/ch02-loop/llm"
)

// message stands in for go-openai's, which leaves out an empty "content".
// Most providers answer that with a 400.
type message struct {
	Role       string     `json:"role"`
	Content    any        `json:"content"` // a string, or []contentPart
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`

	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningDetails []json.RawMessage `json:"reasoning_details,omitempty"`
	EncryptedContent string            `json:"encrypted_content,omitempty"`
}

type contentPart struct {
	Type     string            `json:"type"`
	Text     string            `json:"text,omitempty"`
	ImageURL map[string]string `json:"image_url,omitempty"`
	Thinking []contentPart     `json:"thinking,omitempty"`
}

type toolCall struct {
	ID           string          `json:"id,omitempty"`
	Type         string          `json:"type"`
	Function     function        `json:"function"`
	ExtraContent json.RawMessage `json:"extra_content,omitempty"`
}

// function describes a tool, or a call of one.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   string          `json:"arguments,omitempty"`
}

// encode sends as few fields as it can, since every optional one is refused by somebody.
func (m *Model) encode(req llm.Request, q quirks) ([]byte, error) {
	body := map[string]any{}
	if !q.has(refusesStreamOptions) {
		body["stream_options"] = map[string]bool{"include_usage": true}
	}
	if m.config.Effort != "" {
		body["reasoning_effort"] = m.config.Effort
	}
	maps.Copy(body, m.config.Extra)
	body["model"], body["stream"], body["messages"] = m.config.Model, true, m.messages(req, q)
	if len(req.Tools) > 0 {
		body["tools"] = toolList(req.Tools)
		if q.has(toolsNeedNoReasoning) {
			body["reasoning_effort"] = "none"
		}
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // code is full of < and &
	if err := encoder.Encode(body); err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	return out.Bytes(), nil
}

func toolList(specs []llm.ToolSpec) []toolCall {
	tools := make([]toolCall, len(specs))
	for i, spec := range specs {
		if len(spec.Schema) == 0 {
			spec.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		tools[i] = toolCall{Type: "function", Function: function{Name: spec.Name, Description: spec.Description, Parameters: spec.Schema}}
	}
	return tools
}

func (m *Model) messages(req llm.Request, q quirks) []message {
	out := make([]message, 0, len(req.Messages)+1)
	if req.System != "" {
		out = append(out, message{Role: "system", Content: req.System})
	}
	addUser := func(parts llm.Parts) {
		if q.has(strictTurns) && len(out) > 0 && out[len(out)-1].Role == "tool" {
			out = append(out, message{Role: "assistant", Content: "(paused)"})
		}
		out = append(out, message{Role: "user", Content: userContent(parts)})
	}
	// A tool message can hold only text, so a round's images follow its last result.
	var images llm.Parts
	for i, msg := range req.Messages {
		result, isResult := msg.Result()
		switch {
		case isResult:
			text := result.Parts.Text()
			if strings.TrimSpace(text) == "" {
				text = "(no output)"
			}
			out = append(out, message{Role: "tool", ToolCallID: q.callID(result.CallID), Content: text})
			images = append(images, imagesIn(result.Parts)...)
			if len(images) > 0 && (i+1 == len(req.Messages) || req.Messages[i+1].Role != llm.Tool) {
				addUser(append(llm.Parts{llm.Text("The images from those tool results:")}, images...))
				images = nil
			}
		case msg.Role == llm.Assistant:
			out = append(out, m.assistant(msg, q))
		case msg.Role == llm.Note: // the API has no role for it, and the model must not take it for the user's words
			addUser(llm.Parts{llm.Text("<note>\n" + msg.Text() + "\n</note>")})
		default:
			addUser(msg.Parts)
		}
	}
	return out
}

func (m *Model) assistant(msg llm.Message, q quirks) message {
	text := msg.Text()
	out := message{Role: "assistant", Content: text}
	for _, part := range msg.Parts {
		switch part := part.(type) {
		case llm.Reasoning:
			if part.Opaque.Provider == m.config.Provider {
				giveBack(part, &out, text, q)
			}
		case llm.Call:
			call := toolCall{ID: q.callID(part.ID), Type: "function", Function: function{Name: legalName(part.Name), Arguments: cmp.Or(part.Args, "{}")}}
			if part.Opaque.Provider == m.config.Provider {
				call.ExtraContent = part.Opaque.Data
			}
			out.ToolCalls = append(out.ToolCalls, call)
		}
	}
	q.fillIn(&out)
	return out
}

// legalName keeps a name that a model made up from spoiling every later request.
func legalName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' {
			return r
		}
		return '_'
	}, name)
	return name[:min(len(name), 64)]
}

func userContent(parts llm.Parts) any {
	if len(imagesIn(parts)) == 0 {
		return cmp.Or(parts.Text(), "(empty)")
	}
	var content []contentPart
	for _, part := range parts {
		switch part := part.(type) {
		case llm.Text:
			if part != "" {
				content = append(content, contentPart{Type: "text", Text: string(part)})
			}
		case llm.Image:
			url := "data:" + part.MediaType + ";base64," + base64.StdEncoding.EncodeToString(part.Data)
			content = append(content, contentPart{Type: "image_url", ImageURL: map[string]string{"url": url}})
		}
	}
	return content
}

func imagesIn(parts llm.Parts) (images llm.Parts) {
	for _, part := range parts {
		if _, ok := part.(llm.Image); ok {
			images = append(images, part)
		}
	}
	return images
}
