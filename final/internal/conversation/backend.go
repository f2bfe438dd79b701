package conversation

import (
	"errors"

	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch05-persistence/session"
)

// A relay hands each turn to another agent.
type relay struct{}

// Backend says which other agent answers, and how. It is "" if Rung's own loop does.
func (c *Conversation) Backend() string { return "" }

// wireBackend puts another agent in the loop's place.
func (c *Conversation) wireBackend(*config.Settings, *session.Session) (*loop, error) {
	return nil, errors.ErrUnsupported
}
