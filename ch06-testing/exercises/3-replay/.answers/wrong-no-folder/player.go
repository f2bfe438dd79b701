// Wrong: it takes another folder for a departure, so no recording works twice.

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// A Player is a transport that answers from a tape.
type Player struct {
	tape      Tape
	dir       string
	played    int
	departure error
}

// NewPlayer returns a player of tape, for an agent that works in dir.
func NewPlayer(tape Tape, dir string) *Player { return &Player{tape: tape, dir: dir} }

// RoundTrip answers req, if it is the request that was recorded next.
func (p *Player) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	if p.departure != nil {
		return nil, p.departure
	}
	if err := p.compare(req.Body); err != nil {
		p.departure = fmt.Errorf("request %d: %w", p.played+1, err)
		return nil, p.departure
	}
	p.played++
	return p.tape.Exchanges[p.played-1].Answer(), nil
}

// Done returns an error unless the run was the one that was recorded, to its end.
func (p *Player) Done() error {
	if p.departure == nil && p.played < len(p.tape.Exchanges) {
		return fmt.Errorf("request %d was never made", p.played+1)
	}
	return p.departure
}

func (p *Player) compare(body io.Reader) error {
	if p.played == len(p.tape.Exchanges) {
		return errors.New("the tape has ended")
	}
	then, badTape := standard(strings.NewReader(p.tape.Exchanges[p.played].Request), p.tape.Dir)
	now, badRequest := standard(body, p.dir)
	if err := errors.Join(badTape, badRequest); err != nil || then == now {
		return err
	}
	at := 0
	for at < min(len(then), len(now)) && then[at] == now[at] {
		at++
	}
	near := func(s string) string { return strings.ToValidUTF8(s[max(0, at-60):min(len(s), at+60)], "") }
	return fmt.Errorf("not as recorded\n  then: %s\n  now:  %s", near(then), near(now))
}

// standard returns a request in a form that is the same for all that mean the same.
func standard(body io.Reader, dir string) (string, error) {
	var request any
	if err := json.NewDecoder(body).Decode(&request); err != nil {
		return "", err
	}
	timing := regexp.MustCompile(`\d+\.\d+s\b`)
	data, err := json.Marshal(mapStrings(request, func(s string) string {
		return timing.ReplaceAllLiteralString(s, "{time}")
	}))
	return string(data), err
}

func mapStrings(value any, f func(string) string) any {
	switch v := value.(type) {
	case string:
		return f(v)
	case []any:
		for i := range v {
			v[i] = mapStrings(v[i], f)
		}
	case map[string]any:
		for key := range v {
			v[key] = mapStrings(v[key], f)
		}
	}
	return value
}
