// Package provider turns the user's settings into a model, whichever API its
// provider speaks.
package provider

import (
	"context"
	"fmt"
	"net/http"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch02-loop/llm/chat"
	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch04-safety/setup"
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
	if _, own := s.Adapter(); own {
		return setup.Model(s, transport)
	}
	model, err := open(s, transport)
	if err != nil {
		return nil, err // not a nil pointer inside an interface
	}
	return model, nil
}

func open(s *config.Settings, transport http.RoundTripper) (adapter, error) {
	c := setup.Connection(s, transport)
	switch s.Provider.API {
	case "chat", "":
		return chat.New(c)
	case "responses":
		return responses.New(c)
	case "messages":
		return messages.New(c)
	}
	return nil, fmt.Errorf("this version of Rung does not speak the API %q", s.Provider.API)
}
