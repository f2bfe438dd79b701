// Package provider turns the user's settings into a model, whichever API its
// provider speaks.
package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch02-loop/llm/chat"
	"github.com/rung/rung/ch02-loop/llm/wire"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/final/internal/provider/messages"
	"github.com/rung/rung/final/internal/provider/responses"
)

// An adapter speaks one API.
type adapter interface {
	llm.Model
	Models(context.Context) ([]string, error)
}

// New returns the model that the settings name. It contacts nothing.
// A nil transport is http.DefaultTransport.
func New(s *config.Settings, transport http.RoundTripper) (llm.Model, error) {
	if own, ok := s.Adapter(); ok {
		return own.Open(s.Provider, cmp.Or(transport, http.DefaultTransport))
	}
	model, err := open(s, transport)
	if err != nil {
		return nil, err // not a nil pointer inside an interface
	}
	return model, nil
}

func open(s *config.Settings, transport http.RoundTripper) (adapter, error) {
	p := s.Provider
	c := wire.Config{
		Provider: p.Name, BaseURL: p.BaseURL, APIKey: p.Key.Reveal(), Model: p.Model,
		Effort: p.Effort, Headers: p.Headers, Extra: p.Extra, Silence: s.Silence, Transport: transport,
	}
	switch p.Name {
	case config.Practice:
		c.BaseURL = new(practice.Model).BaseURL()
	case "custom":
		c.Provider = "" // two bare URLs are two providers, so go by the host
	}
	switch p.API {
	case "chat", "":
		return chat.New(chat.Config(c))
	case "responses":
		return responses.New(c)
	case "messages":
		return messages.New(c)
	}
	return nil, fmt.Errorf("this version of Rung does not speak the API %q", p.API)
}
