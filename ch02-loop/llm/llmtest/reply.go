package llmtest

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
)

// A Reply answers one request. Any handler function will do.
type Reply func(http.ResponseWriter, *http.Request)

// Done is the event that ends a stream.
const Done = "data: [DONE]\n\n"

// Say answers with text.
func Say(text string) Reply {
	return Stream(Delta(`{"content":`+quote(text)+`}`), Finish("stop"), Done)
}

// Call answers with tool calls, given as pairs of a name and its JSON arguments.
func Call(pairs ...string) Reply {
	var events []string
	for i := 0; i < len(pairs); i += 2 {
		events = append(events, Fragment(fmt.Sprintf(`{"index":%d,"id":%q,"type":"function","function":{"name":%s,"arguments":%s}}`,
			i/2, rand.Text()[:9], quote(pairs[i]), quote(pairs[i+1]))))
	}
	return Stream(append(events, Finish("tool_calls"), Done)...)
}

// Fail answers with an HTTP error in OpenAI's shape.
func Fail(status int, code, message string) Reply {
	return Body(status, fmt.Sprintf(`{"error":{"message":%s,"type":%s,"code":%[2]s}}`, quote(message), quote(code)))
}

// Body answers with exactly this status and body.
func Body(status int, body string) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// Stream answers with exactly these bytes, flushing after each piece.
func Stream(pieces ...string) Reply {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, piece := range pieces {
			_, _ = io.WriteString(w, piece)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// Delta returns the event that carries this JSON as its delta.
func Delta(delta string) string {
	return `data: {"choices":[{"index":0,"delta":` + delta + "}]}\n\n"
}

// Fragment returns the event that carries this JSON as a piece of a tool call.
func Fragment(call string) string { return Delta(`{"tool_calls":[` + call + `]}`) }

// Finish returns the event that gives a finish reason.
func Finish(reason string) string {
	return `data: {"choices":[{"index":0,"delta":{},"finish_reason":` + quote(reason) + "}]}\n\n"
}

func quote(s string) string {
	quoted, _ := json.Marshal(s)
	return string(quoted)
}
