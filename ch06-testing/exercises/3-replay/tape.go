package main

import (
	"bytes"
	"io"
	"net/http"
	"strings"
)

// A Tape is the traffic of one run.
type Tape struct {
	Dir       string // the folder that the agent worked in
	Exchanges []Exchange
}

// An Exchange is the body of a request, and what came back.
type Exchange struct {
	Request  string
	Status   int
	Response string
}

// Answer returns the recorded response.
func (e Exchange) Answer() *http.Response {
	return &http.Response{
		StatusCode: e.Status,
		Header:     http.Header{"Content-Type": {"text/event-stream"}},
		Body:       io.NopCloser(strings.NewReader(e.Response)),
	}
}

// A Recorder is a transport that adds to a tape. It keeps no headers, and so no key.
type Recorder struct {
	Next http.RoundTripper
	Tape Tape
}

// RoundTrip passes req on, and waits for the whole of the response.
func (r *Recorder) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	sent, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	onward := req.Clone(req.Context())
	onward.Body = io.NopCloser(bytes.NewReader(sent))
	resp, err := r.Next.RoundTrip(onward)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	received, err := io.ReadAll(resp.Body)
	if err != nil {
		return nil, err
	}
	exchange := Exchange{string(sent), resp.StatusCode, string(received)}
	r.Tape.Exchanges = append(r.Tape.Exchanges, exchange)
	return exchange.Answer(), nil
}
