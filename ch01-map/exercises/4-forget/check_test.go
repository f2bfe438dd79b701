package main

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	openai "github.com/sashabaranov/go-openai"
)

// parse makes a history of words such as "user1 calls:a,b result:a result:b reply1".
// Each message has its word as its Content.
func parse(words string) (history []openai.ChatCompletionMessage) {
	for word := range strings.FieldsSeq(words) {
		m := openai.ChatCompletionMessage{Role: "assistant", Content: word}
		switch kind, ids, _ := strings.Cut(word, ":"); strings.TrimRight(kind, "123") {
		case "system":
			m.Role = "system"
		case "user":
			m.Role = "user"
		case "result":
			m.Role, m.ToolCallID = "tool", ids
		case "calls":
			for id := range strings.SplitSeq(ids, ",") {
				m.ToolCalls = append(m.ToolCalls, openai.ToolCall{ID: id, Type: "function"})
			}
		}
		history = append(history, m)
	}
	return history
}

func spell(history []openai.ChatCompletionMessage) string {
	var words []string
	for _, m := range history {
		words = append(words, m.Content)
	}
	return strings.Join(words, " ")
}

func try(history []openai.ChatCompletionMessage, limit int) []openai.ChatCompletionMessage {
	defer time.AfterFunc(5*time.Second, func() {
		panic("forget never returned. Does its loop end when nothing more may be dropped?")
	}).Stop()
	return forget(history, limit)
}

func expect(t *testing.T, history string, limit int, want, why string) {
	got := try(parse(history), limit)
	if spell(got) != want {
		t.Fatalf("%s\nlimit %d of  %s\nwant        %s\ngot         %s", why, limit, history, want, spell(got))
	}
	if !reflect.DeepEqual(got, parse(want)) {
		t.Fatal("The right messages were kept, but not as they were. A call needs its id, and so does its result.")
	}
}

const (
	talk = "system user1 reply1 user2 reply2 user3"
	work = "system user1 calls:a,b result:a result:b reply1 user2"
	long = "system user1 reply1 user2 calls:a result:a calls:b,c result:b result:c calls:d result:d"
)

func TestLeavesAShortHistoryAlone(t *testing.T) {
	expect(t, talk, 6, talk, "What fits must be sent whole. The model knows nothing else.")
	expect(t, work, 50, work, "What fits must be sent whole. The model knows nothing else.")
}

func TestKeepsTheSystemPrompt(t *testing.T) {
	expect(t, talk, 4, "system user2 reply2 user3", "The system prompt stays, and counts as one. Without it the model forgets that it is an agent.")
}

func TestNeverPartsACallFromItsResults(t *testing.T) {
	for limit := 5; limit >= 3; limit-- {
		expect(t, work, limit, "system reply1 user2", "A reply and its results go together. A provider refuses either without the other.")
	}
}

func TestDropsNoMoreThanItMust(t *testing.T) {
	expect(t, work, 6, "system calls:a,b result:a result:b reply1 user2", "Stop as soon as it fits. What the model forgets, it has to look up again.")
}

func TestKeepsTheTaskInALongTurn(t *testing.T) {
	const why = "The user's latest message stays while older steps go. Without it, the model works on with no idea what for."
	expect(t, long, 7, "system user2 calls:b,c result:b result:c calls:d result:d", why)
	expect(t, long, 6, "system user2 calls:d result:d", why)
}

func TestGoesOverTheLimitWhenItMust(t *testing.T) {
	for limit := range 4 {
		expect(t, long, limit, "system user2 calls:d result:d", "The last unit stays. A model that never sees its result makes the same call for ever.")
	}
	expect(t, work, 1, "system user2", "The user's latest message may also be the last unit. It stays, once.")
}

func TestDoesNotChangeTheHistory(t *testing.T) {
	for limit := range 12 {
		history := slices.Clip(parse(long))
		if try(history, limit); !reflect.DeepEqual(history, parse(long)) {
			t.Fatalf("With limit %d, the agent's own history became\n%s\nappend and slices.Delete write into the array that a slice shares. Build a new one.", limit, spell(history))
		}
	}
}
