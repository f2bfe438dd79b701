package main

import (
	"errors"
	"net/http"
)

// A Player is a transport that answers from a tape.
type Player struct {
	tape   Tape
	dir    string
	played int
}

// NewPlayer returns a player of tape, for an agent that works in dir.
func NewPlayer(tape Tape, dir string) *Player { return &Player{tape: tape, dir: dir} }

// RoundTrip answers req, if it is the request that was recorded next.
func (p *Player) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	if p.played == len(p.tape.Exchanges) {
		return nil, errors.New("the tape has ended")
	}
	// TODO: this answers anything at all.
	p.played++
	return p.tape.Exchanges[p.played-1].Answer(), nil
}

// Done returns an error unless the run was the one that was recorded, to its end.
func (p *Player) Done() error {
	// TODO
	return nil
}
