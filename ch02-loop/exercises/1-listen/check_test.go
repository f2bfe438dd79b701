package main

import (
	"context"
	"testing"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

func hear(t *testing.T, events ...event.Event) Tally {
	var tally Tally
	ctx := listen(t.Context(), &tally)
	for _, e := range events {
		event.Emit(ctx, e)
	}
	return tally
}

func text(s string) event.Event { return llm.TextDelta{Text: s} }

func TestAddsUpTheTokens(t *testing.T) {
	got := hear(t, llm.Usage{Input: 100, Output: 10}, llm.Usage{Input: 200, Cached: 100, Output: 20})
	if got.Tokens != 330 {
		t.Errorf("Requests of 100+10 and 200+20 tokens make 330, and you have %d. Every step of a turn is paid for, and the cached tokens are within Input.", got.Tokens)
	}
}

func TestCountsTheCalls(t *testing.T) {
	got := hear(t, agent.ToolStart{}, agent.ToolEnd{Result: llm.Success("ok")}, agent.ToolStart{}, agent.ToolEnd{Result: llm.Failure("no")})
	if got.Calls != 2 || got.Failed != 1 {
		t.Errorf("There were 2 calls and 1 failed; you have %d and %d. A call that fails is still a call, and only its end says how it went.", got.Calls, got.Failed)
	}
}

func TestKeepsTheTextAndSkipsTheRest(t *testing.T) {
	got := hear(t, llm.ReasoningDelta{Text: "Hmm."}, text("Hel"), event.Notice{Text: "Psst."}, text("lo."))
	if want := (Tally{Text: "Hello."}); got != want {
		t.Errorf("Want %+v, got %+v. Any package may add a kind of event, so a listener must pass over those that it does not know.", want, got)
	}
}

func TestTakesBackOnlyTheBrokenReply(t *testing.T) {
	got := hear(t, text("One. "), agent.Added{}, text("Tw"), text("o"), llm.Discard{}, text("T"), llm.Discard{}, text("Two."), agent.Added{})
	if got.Text != "One. Two." {
		t.Errorf(`The second reply broke off twice before it came whole. Want "One. Two.", got %q. What you keep must be what the history holds.`, got.Text)
	}
}

func TestLeavesTheOtherListenersAlone(t *testing.T) {
	heard := 0
	outer, cancel := context.WithCancel(event.Listen(t.Context(), func(event.Envelope) { heard++ }))
	ctx := listen(outer, new(Tally))
	event.Emit(ctx, text("Hello."))
	cancel()
	if heard != 1 || ctx.Err() == nil {
		t.Error("Your context must grow from the one that you were given. That one carries the console's listener, and Ctrl-C.")
	}
}
