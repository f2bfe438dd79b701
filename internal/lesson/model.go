package lesson

import (
	"errors"
	"net/http"

	"github.com/rung/rung/internal/connect"
	"github.com/rung/rung/internal/plain"
)

// A Model is the one that a session of chapters 1 to 3 talks to.
type Model struct {
	connect.Endpoint
	Transport http.RoundTripper
}

// Offline is the model to use when none is set up.
type Offline interface {
	http.RoundTripper
	BaseURL() string
	String() string
}

// Connect finds the model that the environment or .env names, and says which answers.
func (s Session) Connect(offline Offline) (Model, error) {
	endpoint, warnings, err := connect.Find(s.LaunchDir, s.Env)
	s.Announce(warnings...)
	switch {
	case err != nil:
		return Model{}, Usage(err)
	case endpoint.BaseURL == "":
		s.Announce(offline.String())
		return Model{connect.Endpoint{BaseURL: offline.BaseURL(), Model: "practice"}, offline}, nil
	}
	s.Announce(endpoint.String())
	return Model{endpoint, redialing{}}, nil
}

// redialing lets net/http send a request again when the server has just closed
// the kept connection that it went out on, as llama.cpp does.
type redialing struct{}

func (redialing) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header["Idempotency-Key"] = nil // marks the request, and is not sent
	return http.DefaultTransport.RoundTrip(req)
}

// CommandEnv returns the environment for the commands that the model runs.
func (s Session) CommandEnv() []string { return connect.WithoutKeys(s.Env) }

// Redact returns err without the key, which some providers quote when they refuse it.
func (m Model) Redact(err error) error {
	if err == nil {
		return nil
	}
	return errors.New(plain.Redact(err.Error(), m.APIKey))
}
