package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/internal/nearest"
)

// Models returns the names of the models that the server offers, sorted.
func (m *Model) Models(ctx context.Context) ([]string, error) {
	x, client := m.newExchange(ctx, nil)
	defer x.close()
	list, err := client.ListModels(x.ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, model := range list.Models {
		names = append(names, m.oneLine(model.ID, 200))
	}
	slices.Sort(names)
	return names, nil
}

// advise adds the mend to an error that only the user can mend.
func (m *Model) advise(ctx context.Context, err error) error {
	e, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	advice := ""
	switch e.Fault {
	case llm.ErrKey:
		advice = "Check that the key is set, and is one for " + m.base.Host
	case llm.ErrEndpoint:
		advice = "Check " + m.base.Host + m.base.Path + "; many servers need /v1 at the end"
	case llm.ErrNoModel:
		advice = m.offered(ctx)
	}
	if advice != "" {
		e.Detail = strings.TrimPrefix(strings.TrimSuffix(e.Detail, ".")+". "+advice, ". ")
	}
	return e
}

// offered exists because model names expire.
func (m *Model) offered(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	names, err := m.Models(ctx)
	if err != nil || len(names) == 0 {
		return "Look up the current names in the provider's list of models"
	}
	const most = 20
	text := "It offers: " + strings.Join(names[:min(len(names), most)], ", ")
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
		if meant := nearest.Name(m.config.Model, names); meant != "" {
			text += ". The nearest is " + meant
		}
	}
	return text
}

// warn tells the user of replies that are well formed, and yet not what they seem.
func (m *Model) warn(ctx context.Context, req llm.Request, reply llm.Reply) {
	notice := func(text string) { event.Emit(ctx, event.Notice{Text: text}) }
	if len(req.Tools) > 0 && len(reply.Message.Calls()) == 0 {
		if reply.Truncated {
			notice("The reply is cut short: the model reached its limit on output.")
		}
		// It is never run: it could be quoted from a file.
		if containsAny(reply.Message.Text(), "<tool_call>", "<function=", "｜DSML｜", "[TOOL_CALLS]") {
			notice("The model wrote a tool call as text, so nothing ran. If this repeats, its server needs a chat template that supports tools.")
		}
	}
	size := len(req.System)
	for _, msg := range req.Messages {
		result, _ := msg.Result()
		size += len(msg.Text()) + len(result.Parts.Text())
	}
	// Text takes three to five bytes a token.
	if read := reply.Usage.Input + reply.Usage.Cached; read > 0 && size > 16_000 && size > 8*read && !m.doubted.Swap(true) {
		notice(fmt.Sprintf("The server counted only %d tokens in %d bytes, so it may be dropping the start of the conversation. "+
			"Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH=64000).", reply.Usage.Input, size))
	}
}
