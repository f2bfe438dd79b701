package llmtest

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// spy takes the failures that a server reports.
type spy struct {
	testing.TB
	failures []string
}

func (s *spy) Errorf(format string, args ...any) {
	s.failures = append(s.failures, fmt.Sprintf(format, args...))
}

func TestServerFailsTheTest(t *testing.T) {
	const (
		hi     = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	)
	for want, requests := range map[string][][]string{
		"not followed by its result": {{hi, call, hi}},
		"answers no call":            {{hi, result}},
		"used twice":                 {{hi, call, result, call, result}},
		"has no content":             {{hi, call, `{"role":"tool","tool_call_id":"a"}`}},
		"not valid JSON":             {{hi, strings.Replace(call, "{}", "{}{}", 1), result}},
		"after the end":              {{hi}, {hi, call, result}},
		"never asked for":            {},
	} {
		s := new(spy)
		t.Run(want, func(t *testing.T) {
			s.TB = t
			server := NewServer(s, Say("hello"))
			for _, messages := range requests {
				body := `{"messages":[` + strings.Join(messages, ",") + `]}`
				response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
				require.NoError(t, err)
				require.NoError(t, response.Body.Close())
			}
		})
		require.NotEmpty(t, s.failures, want)
		assert.Contains(t, s.failures[0], want)
	}
}
