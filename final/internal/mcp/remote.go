package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

var errForgotten = errors.New("it no longer knows the session")

func (l *link) remote() (sdk.Transport, error) {
	address := l.launch.URL
	if origin(address) == "" {
		return nil, errors.New(`its "url" does not start with http:// or https:// and a host`)
	}
	client := &http.Client{Transport: courier{l}} // the SDK adds its rule for redirects
	if l.launch.transport() == sse {
		return &sdk.SSEClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: maxMessage}, nil
	}
	return &sdk.StreamableClientTransport{Endpoint: address, HTTPClient: client, MaxEventSize: maxMessage}, nil
}

// A courier carries a link's requests. It adds the user's headers, and notices
// when the server has gone, which the SDK does late or never.
type courier struct{ *link }

func (c courier) RoundTrip(req *http.Request) (*http.Response, error) {
	// A redirect, or the endpoint that an SSE server names, could lead anywhere.
	if to, home := origin(req.URL.String()), origin(c.launch.URL); withPort(to) != withPort(home) {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, fmt.Errorf("it points to %s, and Rung sends its requests only to %s; if that is right, change the url", to, home)
	}
	ctx, cancel := context.WithCancel(req.Context())
	unhook := context.AfterFunc(c.closed, cancel)
	release := func() {
		unhook()
		cancel()
	}
	req = req.Clone(ctx)
	for name, value := range c.launch.Headers {
		if req.Header.Get(name) == "" { // the protocol's own come first
			req.Header.Set(name, value)
		}
	}
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" && ctx.Err() == nil {
			c.lose(fmt.Errorf("it cannot be reached: %w", failed.Err))
		}
		release()
		return nil, err
	}
	c.weigh(req, resp.StatusCode)
	body := &body{ReadCloser: resp.Body, release: release}
	if !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/event-stream") { // the SDK bounds each event
		body.overflow = func() { c.lose(errTooLarge) }
	}
	resp.Body = body
	return resp, nil
}

// weigh gives up the link at a status after which no request on it would work.
func (c courier) weigh(req *http.Request, status int) {
	if req.Method != http.MethodPost && c.launch.transport() != sse {
		return // the stream that GET asks for is optional, and is refused in all sorts of ways
	}
	switch inSession := req.Header.Get("Mcp-Session-Id") != ""; {
	case status == http.StatusUnauthorized:
		c.lose(errors.New(`it answered 401 Unauthorized; give it a valid key in "headers", since Rung cannot sign in with OAuth`))
	case inSession && (status == http.StatusNotFound || status == http.StatusBadRequest): // the protocol says 404, and many say 400
		c.lose(errForgotten)
	}
}

func withPort(origin string) string {
	if strings.HasPrefix(origin, "https:") {
		return strings.TrimSuffix(origin, ":443")
	}
	return strings.TrimSuffix(origin, ":80")
}

type body struct {
	io.ReadCloser
	release  func()
	overflow func() // nil if there is no limit
	read     int
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += n; b.overflow != nil && b.read > maxMessage {
		b.overflow()
		return 0, errTooLarge
	}
	return n, err
}

func (b *body) Close() error {
	defer b.release()
	return b.ReadCloser.Close()
}
