package setup

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"

	"github.com/rung/rung/ch01-map/practice"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch02-loop/llm/chat"
	"github.com/rung/rung/ch02-loop/llm/wire"
	"github.com/rung/rung/ch04-safety/budget"
	"github.com/rung/rung/ch04-safety/config"
)

// Transport returns the way to every provider, the practice model included,
// for a caller to wrap and hand to [Model].
func Transport() http.RoundTripper { return new(transport) }

type transport struct{ practice practice.Model }

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	if strings.HasPrefix(req.URL.String(), t.practice.BaseURL()) {
		return t.practice.RoundTrip(req)
	}
	return http.DefaultTransport.RoundTrip(req)
}

// Model returns the bare adapter for the provider: the program's own, or the one
// for chat completions. For any other API, make an adapter from [Connection].
func Model(s *config.Settings, transport http.RoundTripper) (llm.Model, error) {
	if own, ok := s.Adapter(); ok {
		return own.Open(s.Provider, cmp.Or(transport, http.DefaultTransport))
	}
	if p := s.Provider; cmp.Or(p.API, "chat") != "chat" {
		return nil, fmt.Errorf(`%s uses the API %q, and this program speaks only "chat"; run the finished agent (go run ./final)`, p.Name, p.API)
	}
	model, err := chat.New(Connection(s, transport))
	if err != nil {
		return nil, err // not a nil pointer inside an interface
	}
	return model, nil
}

// Connection returns what an adapter needs to reach the provider, whichever API it speaks.
func Connection(s *config.Settings, transport http.RoundTripper) wire.Config {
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
	return c
}

// Limits returns the limits on a turn.
func Limits(s *config.Settings) budget.Limits {
	return budget.Limits{Steps: s.MaxSteps, Tokens: s.MaxTokens, Cost: s.MaxCost, Time: s.MaxTime}
}

// Price returns the model's price, or nil if it is not known.
func Price(s *config.Settings) budget.Price {
	p := s.Provider.Price
	if p == nil {
		return nil
	}
	return func(u llm.Usage) float64 {
		return (float64(max(u.Input-u.Cached, 0))*p.Input + float64(u.Cached)*p.Cached + float64(u.Output)*p.Output) / 1e6
	}
}
