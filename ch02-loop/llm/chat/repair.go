package chat

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"time"

	openai "github.com/sashabaranov/go-openai"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/internal/plain"
)

// This file is the one place where go-openai is worked around. The library
// makes the request and hands over each event with RecvRaw. An exchange sits
// under it, as its HTTP client, and makes three repairs:
//
//  1. The body is ours, since the library's types cannot say all that we must.
//  2. A failure is read here, since the library loses its headers.
//  3. The stream is parsed here and passed up as one tidy line an event, since
//     the library gives up after 150 keep-alives, loses some errors, and cannot
//     tell a finished stream from a cut one.

// An exchange is one request and its response.
type exchange struct {
	model *Model
	body  []byte

	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // cancels ctx when the server has been silent too long

	response *http.Response
	events   *eventReader
	pending  bytes.Buffer // the line that the library is reading
	stream   *openai.ChatCompletionStream
	complete bool // the server said so, with a finish reason or [DONE]
}

func (m *Model) newExchange(ctx context.Context, body []byte) (*exchange, *openai.Client) {
	x := &exchange{model: m, body: body}
	x.ctx, x.cancel = context.WithCancelCause(ctx)
	x.timer = time.AfterFunc(m.config.Silence, func() {
		x.cancel(&llm.Error{Fault: llm.ErrSilent, Detail: "nothing came for " + m.config.Silence.String()})
	})
	base := *m.base
	base.RawQuery = "" // the library would put the path after it
	config := openai.DefaultConfig(m.config.APIKey)
	config.BaseURL, config.HTTPClient = base.String(), x
	return x, openai.NewClientWithConfig(config)
}

func (m *Model) open(ctx context.Context, body []byte) (*exchange, error) {
	x, client := m.newExchange(ctx, body)
	// The library is not told the model's name. It would refuse some by itself.
	stream, err := client.CreateChatCompletionStream(x.ctx, openai.ChatCompletionRequest{})
	if err != nil {
		x.close()
		return nil, err
	}
	x.stream = stream
	return x, nil
}

// Do implements openai.HTTPDoer.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	req.URL.RawQuery = x.model.base.RawQuery
	req.Header.Del("Connection") // not allowed in HTTP/2
	req.Header.Set("User-Agent", "rung")
	for name, value := range x.model.config.Headers {
		req.Header.Set(name, value)
	}
	if x.body != nil {
		req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(x.body)), nil }
		req.Body, _ = req.GetBody()
		req.ContentLength = int64(len(x.body))
	}
	response, err := x.model.client.Do(req) //nolint:bodyclose // close does it
	if err != nil {
		return nil, x.lost(llm.ErrNetwork, err)
	}
	x.response = response
	body := bufio.NewReader(heartbeat{response.Body, x})
	if response.StatusCode/100 != 2 {
		text, _ := io.ReadAll(io.LimitReader(body, maxErrorBody))
		return nil, x.model.refused(response.StatusCode, response.Header, text)
	}
	if x.body == nil { // not a stream, and the library reads it well enough
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(io.LimitReader(body, maxEvent))}, nil
	}
	x.events = &eventReader{r: body}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(x)}, nil
}

// Read gives the library each event behind a "+", so that it takes none for an error.
func (x *exchange) Read(p []byte) (int, error) {
	if x.pending.Len() == 0 {
		data, err := x.events.next()
		if err != nil {
			return 0, err
		}
		x.pending.WriteString("data: +")
		x.pending.Write(bytes.ReplaceAll(data, []byte("\n"), []byte(" ")))
		x.pending.WriteByte('\n')
	}
	return x.pending.Read(p)
}

// next returns io.EOF only after a reply that the server called complete.
func (x *exchange) next() (chunk, error) {
	var c chunk
	raw, err := x.stream.RecvRaw()
	if err != nil {
		return c, x.ended(err)
	}
	raw = raw[1:]
	if string(raw) == "[DONE]" {
		x.complete = true
		return c, io.EOF
	}
	err = json.Unmarshal(raw, &c)
	switch whole := x.events.whole; {
	case c.failed() || x.events.failed || whole && len(c.Choices) == 0:
		return c, x.model.failedInside(raw, whole, c)
	case err != nil && x.complete:
		return c, io.EOF
	case err != nil:
		return c, &llm.Error{Fault: llm.ErrBroken, Detail: "an event cannot be read: " + x.model.oneLine(string(raw), 80)}
	}
	x.complete = x.complete || c.finished() || x.events.whole
	return c, nil
}

func (x *exchange) ended(err error) error {
	switch {
	case errors.Is(err, llm.ErrTooLarge):
		return err
	case x.complete && (x.ctx.Err() == nil || errors.Is(context.Cause(x.ctx), llm.ErrSilent)):
		return io.EOF
	case errors.Is(err, io.EOF):
		return &llm.Error{Fault: llm.ErrBroken, Detail: "the connection closed before the end"}
	}
	return x.lost(llm.ErrBroken, err)
}

// close reads to the end of a complete response, which lets its connection be
// used again, unless the server is slow to end it.
func (x *exchange) close() {
	x.timer.Stop()
	if x.response != nil {
		if x.complete {
			giveUp := time.AfterFunc(100*time.Millisecond, func() { x.cancel(nil) })
			_, _ = io.Copy(io.Discard, x.response.Body)
			giveUp.Stop()
		}
		_ = x.response.Body.Close()
	}
	x.cancel(nil)
}

// A heartbeat takes any byte, even a comment's, as a sign of life.
type heartbeat struct {
	body io.Reader
	x    *exchange
}

func (h heartbeat) Read(p []byte) (int, error) {
	n, err := h.body.Read(p)
	h.x.timer.Reset(h.x.model.config.Silence)
	return n, err
}

// oneLine makes a server's words safe to show. Some quote the key they refuse.
func (m *Model) oneLine(text string, limit int) string {
	text = plain.Redact(text, m.config.APIKey, m.base.RawQuery)
	for _, value := range m.config.Headers {
		text = plain.Redact(text, value)
	}
	return plain.Line(text, limit)
}
