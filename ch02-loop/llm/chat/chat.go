// Package chat is an llm.Model for the chat completions API, as OpenAI defined
// it and as its many imitators really speak it.
package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

// Config says which model to talk to. Only BaseURL is required.
type Config struct {
	BaseURL string // such as https://api.deepseek.com
	APIKey  string
	Model   string
	// Provider marks opaque data as this provider's. The default is BaseURL's host.
	Provider string

	Effort  string            // reasoning_effort
	Headers map[string]string // added to each request
	Extra   map[string]any    // more fields for the request body
	// Silence is the longest wait for the next byte. The default is 5 minutes.
	// A whole reply has no limit, since a healthy one can take longer than any.
	Silence   time.Duration
	Transport http.RoundTripper // the default is http.DefaultTransport
}

// A Model is safe for concurrent use. Its requests share one pool of connections.
type Model struct {
	config  Config
	base    *url.URL
	client  *http.Client
	quirks  atomic.Uint32 // what this server has been found to need
	doubted atomic.Bool   // the user has been warned of a prompt cut short
}

// New returns a Model. It contacts nothing.
func New(c Config) (*Model, error) {
	base, err := url.Parse(strings.TrimSpace(c.BaseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("the base URL must look like https://host/path")
	}
	base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/chat/completions")
	c.Provider = cmp.Or(c.Provider, base.Host)
	c.Silence = cmp.Or(c.Silence, 5*time.Minute)
	client := &http.Client{
		Transport: c.Transport,
		// Following a redirect would turn the POST into a GET, or take the key elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return &Model{config: c, base: base, client: client}, nil
}

// Reply implements llm.Model. Whatever the provider or the network does wrong
// comes back as an *llm.Error. Waiting and trying again is left to the caller.
func (m *Model) Reply(ctx context.Context, req llm.Request) (llm.Reply, error) {
	if err := llm.Check(req.Messages); err != nil {
		return llm.Reply{}, fmt.Errorf("the history is not fit to send: %w", err)
	}
	for {
		tried := quirks(m.quirks.Load())
		reply, err := m.stream(ctx, req, tried)
		switch {
		case err == nil:
			event.Emit(ctx, reply.Usage)
			m.warn(ctx, req, reply)
			return reply, nil
		case ctx.Err() != nil:
			return llm.Reply{}, context.Cause(ctx)
		case !m.learn(ctx, err, tried):
			return llm.Reply{}, m.advise(ctx, err)
		}
	}
}

// stream makes one request.
func (m *Model) stream(ctx context.Context, req llm.Request, q quirks) (reply llm.Reply, err error) {
	body, err := m.encode(req, q)
	if err != nil {
		return reply, err
	}
	stream, err := m.open(ctx, body)
	if err != nil {
		return reply, err
	}
	defer stream.close()

	a := assembler{emit: func(e event.Event) { event.Emit(ctx, e) }}
	defer func() {
		if err != nil && a.shown {
			event.Emit(ctx, llm.Discard{})
		}
	}()
	for {
		c, err := stream.next()
		if errors.Is(err, io.EOF) {
			return a.reply(m.config.Provider, req.Messages)
		}
		if err == nil {
			err = a.add(c)
		}
		if err != nil {
			return reply, err
		}
	}
}
