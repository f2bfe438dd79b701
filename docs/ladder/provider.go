package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
)

const (
	// answer is what the model says when its script has run out.
	answer = "The work is finished."
	// window is in bytes: about 128,000 tokens, which the agents assume.
	window = 512_000
)

// A provider plays a script, one step for each request that a hosted provider would accept.
type provider struct {
	mu       sync.Mutex
	steps    []step
	messages bool // it speaks Anthropic's Messages, and nothing else
	heard    []string
	refusal  string
}

type step func(exchange)

// An exchange is a request, and the way to reply to it.
type exchange struct {
	http.ResponseWriter
	request
	number int
	gone   <-chan struct{}
}

func (p *provider) script(steps ...step) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.steps = steps
}

// requests returns the bodies of those that were accepted.
func (p *provider) requests() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.heard)
}

// knows checks that the model's last request held each text.
func (p *provider) knows(texts ...string) error {
	heard := p.requests()
	for _, text := range texts {
		if len(heard) == 0 || !strings.Contains(heard[len(heard)-1], text) {
			return fmt.Errorf("the model was not told %.40q", text)
		}
	}
	return nil
}

func (p *provider) lastRefusal() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.refusal
}

func (p *provider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	x := exchange{ResponseWriter: w, gone: r.Context().Done()}
	w.Header().Set("Content-Type", "text/event-stream")
	p.choose(&x, r, body)(x)
}

func (p *provider) choose(x *exchange, r *http.Request, body []byte) step {
	p.mu.Lock()
	defer p.mu.Unlock()
	reject := func(status int, code, why string) step {
		p.refusal = why
		return refuse(status, code, why)
	}
	path := "/v1/chat/completions"
	if p.messages {
		path = "/v1/messages"
	}
	switch {
	case r.URL.Path != path:
		return reject(http.StatusNotFound, "not_found", "there is no "+r.URL.Path)
	case len(body) > window:
		return reject(http.StatusBadRequest, "context_length_exceeded", "the request exceeds the model's maximum context length")
	case json.Unmarshal(body, &x.request) != nil:
		return reject(http.StatusBadRequest, "invalid_request", "the body is not a request")
	}
	if err := x.check(); err != nil {
		return reject(http.StatusBadRequest, "invalid_request", err.Error())
	}
	if p.messages {
		if r.Header.Get("Anthropic-Version") == "" || x.MaxTokens == 0 {
			return reject(http.StatusBadRequest, "invalid_request", "anthropic-version and max_tokens are required")
		}
		return answerInMessages
	}
	if len(x.Tools) == 0 || x.ToolChoice == "none" {
		return say("A summary: some files were read.")
	}
	p.heard = append(p.heard, string(body))
	x.number = len(p.heard)
	if len(p.steps) == 0 {
		return say(answer)
	}
	next := p.steps[0]
	p.steps = p.steps[1:]
	return next
}
