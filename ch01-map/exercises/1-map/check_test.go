package main

import (
	"slices"
	"testing"
)

// Spoilers: this table is the answer.
var facts = []struct {
	arrow
	when, who string
}{
	{arrow{"turn", "history", "your prompt"},
		"Nothing happens until you have spoken.",
		"One function owns the history, and your words go there before they go anywhere else."},
	{arrow{"ask", "model", "a request of two messages"},
		"The history holds the system prompt and yours. The program has no ideas of its own, so what can it do?",
		"Only one function talks to the server."},
	{arrow{"ask", "gather", "fragments of a call"},
		"The answer to a request is a stream. It comes in pieces long before it is a message.",
		"The function that reads the stream hands each fragment to the one that joins them."},
	{arrow{"turn", "history", "a reply with one call"},
		"The stream has ended. A result must follow its call in the history, so what is recorded before any tool runs?",
		"ask only returns the reply. Look for the append."},
	{arrow{"turn", "runTool", "a whole call"},
		"The reply is recorded, and it asks for something. So far nobody has looked at what.",
		"The loop hands out the calls, once the stream is over. Before that, a call may be half a call."},
	{arrow{"runTool", "you", "a yes-or-no question"},
		"The call wants to change a file, and the agent has one defence. It is of no use afterwards.",
		"The program asks, not the model. A model could be talked out of asking."},
	{arrow{"runTool", "disk", "the word hello"},
		"You said yes, and there is nothing to report yet.",
		"A model only writes text. Which of our functions touches files?"},
	{arrow{"turn", "history", "a result"},
		"The file is written, but the history has a call with no answer, and a provider would refuse it.",
		"runTool only returns a string. Who ties it to the call's id, and where does it go?"},
	{arrow{"ask", "model", "a request of four messages"},
		"The model does not know yet that the write worked. It learns things in only one way.",
		"It takes the same road as the first request, since the server remembers nothing."},
	{arrow{"ask", "you", "pieces of text"},
		"This reply is a stream too. Do you see it before it is whole, or after?",
		"Text is shown as it arrives, so the sender is the function that reads the stream."},
	{arrow{"turn", "history", "a reply with no calls"},
		"The last reply is recorded too, or the model would not know next turn what it had said.",
		"Every message enters the history in the same function."},
}

func place(t *testing.T, carries string) int {
	at := slices.IndexFunc(arrows, func(a arrow) bool { return a.carries == carries })
	if at < 0 {
		t.Fatalf("No arrow carries %q. Move the lines about, but keep all of them, and keep their words.", carries)
	}
	return at
}

func TestTheArrowsAreInOrder(t *testing.T) {
	for i, fact := range facts {
		if place(t, fact.carries) != i {
			t.Fatalf("Arrow %d is not %q, though all before it are in place.\n%s", i+1, arrows[i].carries, fact.when)
		}
	}
	if len(arrows) != len(facts) {
		t.Errorf("There are %d arrows, and this turn has %d. Is one there twice?", len(arrows), len(facts))
	}
}

func TestEachArrowHasItsEnds(t *testing.T) {
	for _, fact := range facts {
		if got := arrows[place(t, fact.carries)]; got != fact.arrow {
			t.Fatalf("You have %q going from %q to %q.\n%s", got.carries, got.from, got.to, fact.who)
		}
	}
}
