package conversation

import (
	"errors"

	"github.com/rung/rung/ch04-safety/config"
	"github.com/rung/rung/ch05-persistence/session"
)

// wireBackend puts another agent in the loop's place.
func (c *Conversation) wireBackend(*config.Settings, *session.Session) (*loop, error) {
	return nil, errors.ErrUnsupported
}
