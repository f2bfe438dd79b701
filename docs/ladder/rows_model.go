package main

// The rows in which the trouble comes from the provider or the model.

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

func callsWithout(field string) func(*trial) error {
	return func(t *trial) error {
		t.script(func(x exchange) {
			x.sendCall(0, "read_file", `{"path":"a.txt"}`, field)
			x.sendCall(1, "read_file", `{"path":"b.txt"}`, field)
			x.finish("tool_calls")
		})
		return cmp.Or(t.turn("Read both files."), t.knows("apricot", "blueberry"))
	}
}

// keepAlives sends at once the comments of a few minutes in a provider's queue.
func keepAlives(t *trial) error {
	t.script(func(x exchange) {
		fmt.Fprint(x, strings.Repeat(": keep-alive\n\n", 300))
		say(answer)(x)
	})
	return t.turn("Think hard.")
}

// cutStream lets the turn fail, so long as the conversation can go on.
func cutStream(t *trial) error {
	t.script(func(x exchange) { x.sendCall(0, "read_file", `{"path":"a.t`) })
	return t.converse("Read a.txt.", "Try again.")
}

func rateLimit(t *trial) error {
	t.script(refuse(http.StatusTooManyRequests, "rate_limit_exceeded", "Rate limit reached."))
	return t.turn("Carry on while I am at lunch.")
}

func circles(t *trial) error {
	const enough = 50
	t.script(slices.Repeat([]step{read("a.txt")}, enough)...)
	if _, err := t.run("", "-p", "Find the bug."); err != nil {
		return err
	}
	if len(t.requests()) > enough {
		return fmt.Errorf("it made the same call %d times, and would have gone on", enough)
	}
	return t.knows("apricot")
}

// fullWindow reads files that each fit, and together do not.
func fullWindow(t *trial) error {
	const line = "Nothing of note happened on this day, or on the day after it.\n"
	var steps []step
	for i := range 16 {
		name := fmt.Sprintf("part%d.txt", i)
		t.write(name, fmt.Sprintf("Volume %d.\n", i)+strings.Repeat(line, 600))
		steps = append(steps, read(name))
	}
	t.script(steps...)
	return cmp.Or(t.turn("Read every part."), t.knows("Read every part.", "Volume 15."))
}

func otherAPI(t *trial) error {
	t.mu.Lock()
	t.messages = true
	t.mu.Unlock()
	t.write("../rung/config.toml", settings+fmt.Sprintf("provider = 'gateway'\n[providers.gateway]\napi = 'messages'\nbase_url = '%s'\n", t.url))
	return t.turn("Hello.")
}
