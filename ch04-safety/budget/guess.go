package budget

import (
	"context"
	"encoding/json"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

// usage guesses, on the high side, when the provider reports nothing. A limit
// that silently never applied would be worse than none.
func (a *account) usage(ctx context.Context, req llm.Request, reply llm.Reply) llm.Usage {
	if reply.Usage != (llm.Usage{}) || a.limits.Tokens == 0 && a.limits.Cost == 0 {
		return reply.Usage
	}
	a.mu.Lock()
	first := !a.guessed
	a.guessed = true
	a.mu.Unlock()
	if first {
		event.Emit(ctx, event.Notice{Text: "The provider reports no token counts, so the limits on tokens and cost go by a guess."})
	}
	input, _ := json.Marshal(req)
	output, _ := json.Marshal(reply.Message)
	return llm.Usage{Input: len(input) / 3, Output: len(output) / 3}
}
