// Wrong: it holds the lock until the provider has answered, so requests take turns.

package main

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"sync"
)

// Spoil returns a transport that spoils a share of the requests to next, the same ones for the same seed.
func Spoil(next http.RoundTripper, rate float64, seed uint64) http.RoundTripper {
	return &spoiler{next: next, rate: rate, dice: rand.New(rand.NewPCG(seed, 0))}
}

type spoiler struct {
	next http.RoundTripper
	rate float64

	mu   sync.Mutex
	dice *rand.Rand
}

func (s *spoiler) RoundTrip(req *http.Request) (*http.Response, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	throw := s.dice.Float64()

	if throw < s.rate/2 {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return &http.Response{StatusCode: http.StatusServiceUnavailable, Header: http.Header{}, Body: http.NoBody, Request: req}, nil
	}
	resp, err := s.next.RoundTrip(req)
	if err != nil || throw >= s.rate {
		return resp, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	resp.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body[:len(body)/2]), brokenLine{}))
	return resp, nil
}

type brokenLine struct{}

func (brokenLine) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
