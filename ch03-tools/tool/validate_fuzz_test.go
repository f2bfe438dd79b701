package tool_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
)

// A tool runs only on arguments that have its required fields, and gets what was declared for approval.
func FuzzArguments(f *testing.F) {
	type args struct {
		Path  string `json:"path"`
		Limit int    `json:"limit,omitempty"`
		Items []struct {
			Done bool `json:"done"`
		} `json:"items,omitempty"`
	}
	for _, seed := range []string{`{"path":"a","limit":1.0,"items":[{"done":true}]}`, `{"path":"a","Path":"b"}`, `{"path":"a","path":null,"limit":1e99}`, `[]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		var declared, got *args
		result, err := tool.NewSet([]tool.Tool{tool.New(tool.Func[args]{
			Name: "t", Description: "Tests.",
			Effect: func(a args) tool.Effect { declared = &a; return tool.Effect{Harmless: true} },
			Run:    func(_ context.Context, a args) (llm.Result, error) { got = &a; return llm.Success("ran"), nil },
		})}).Call(t.Context(), llm.Call{Name: "t", Args: raw})
		require.NoError(t, err)
		require.Equal(t, got == nil, result.Failed)
		require.NotContains(t, result.Parts.Text(), "runtime error")
		if got != nil {
			var fields map[string]any
			require.NoError(t, json.Unmarshal([]byte(raw), &fields))
			require.Equal(t, fields["path"], got.Path)
			require.Equal(t, declared, got)
		}
	})
}
