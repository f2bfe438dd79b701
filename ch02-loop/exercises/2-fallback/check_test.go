package main

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

var (
	errDown  = errors.New("the server is down")
	errBroke = errors.New("the account is empty")
	request  = llm.Request{System: "Be brief.", Messages: []llm.Message{llm.Prompt("Hello.")}, Tools: []llm.ToolSpec{{Name: "read_file"}}}
)

// A fake streams its name and answers with it, unless it has an error to return.
type fake struct {
	name   string
	err    error
	during func()
	asked  []llm.Request
}

func (f *fake) whole() llm.Reply {
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Parts: llm.Parts{llm.Text(f.name)}}, Usage: llm.Usage{Input: 7}}
}

func (f *fake) Reply(ctx context.Context, req llm.Request) (llm.Reply, error) {
	f.asked = append(f.asked, req)
	if f.during != nil {
		f.during()
	}
	if f.err != nil {
		return llm.Reply{}, f.err
	}
	event.Emit(ctx, llm.TextDelta{Text: f.name})
	return f.whole(), nil
}

type outcome struct {
	reply llm.Reply
	err   error
	heard []event.Event
}

func ask(ctx context.Context, m llm.Model) (o outcome) {
	defer time.AfterFunc(5*time.Second, func() { panic("Reply never returned. Each model is to be asked once at most.") }).Stop()
	o.reply, o.err = m.Reply(event.Listen(ctx, func(e event.Envelope) { o.heard = append(o.heard, e.Event) }), request)
	return o
}

func TestLeavesTheSpareAloneWhenAllIsWell(t *testing.T) {
	first, spare := &fake{name: "first"}, &fake{name: "spare"}
	got := ask(t.Context(), fallback(first, spare))
	if got.err != nil || !reflect.DeepEqual(got.reply, first.whole()) || len(spare.asked) > 0 || len(got.heard) != 1 {
		t.Errorf("Want the first model's reply and events as they were, and no request to the spare, which costs money too.\nGot %+v, and %d such requests.", got, len(spare.asked))
	}
}

func TestAsksTheSpareWhenTheFirstFails(t *testing.T) {
	spare := &fake{name: "spare"}
	got := ask(t.Context(), fallback(&fake{err: errDown}, spare))
	if got.err != nil || !reflect.DeepEqual(got.reply, spare.whole()) {
		t.Fatalf("Want the spare's whole reply and no error, since any error ends the turn. Got the text %q and the error: %v", got.reply.Message.Text(), got.err)
	}
	if !reflect.DeepEqual(spare.asked, []llm.Request{request}) {
		t.Errorf("The spare must get the same request, once: it knows nothing else of the conversation. It got %+v", spare.asked)
	}
}

func TestTellsTheUser(t *testing.T) {
	got := ask(t.Context(), fallback(&fake{err: errDown}, &fake{name: "spare"}))
	if len(got.heard) == 2 && got.heard[1] == (llm.TextDelta{Text: "spare"}) {
		if notice, ok := got.heard[0].(event.Notice); ok && strings.Contains(notice.Text, errDown.Error()) {
			return
		}
	}
	t.Errorf("Want one Notice with the first model's error, and then the spare's own text. Heard %+v.\nPeople should know who is answering, and why. Events travel in ctx, so pass it on.", got.heard)
}

func TestReportsBothFailures(t *testing.T) {
	got := ask(t.Context(), fallback(&fake{err: errDown}, &fake{err: errBroke}))
	if !errors.Is(got.err, errDown) || !errors.Is(got.err, errBroke) {
		t.Errorf("errors.Is must find both errors in yours, because a wrapper around this one decides by them whether to try again. Got: %v", got.err)
	}
}

func TestStopsAtCtrlC(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	spare := &fake{name: "spare"}
	got := ask(ctx, fallback(&fake{during: cancel, err: context.Canceled}, spare))
	if len(spare.asked) > 0 || len(got.heard) > 0 || !errors.Is(got.err, context.Canceled) {
		t.Errorf("After Ctrl-C, want context.Canceled, no notice and no request to the spare: the user said stop.\nGot %+v, and %d such requests.", got, len(spare.asked))
	}
}

func TestTellsATimeoutFromCtrlC(t *testing.T) {
	slow := &fake{err: fmt.Errorf("no answer: %w", context.DeadlineExceeded)}
	if got := ask(t.Context(), fallback(slow, &fake{name: "spare"})); got.err != nil {
		t.Errorf("The first model ran out of its own time, and the user is still waiting, so the spare must answer. Ask ctx whether the turn is over, not the error. Got: %v", got.err)
	}
}

func TestGoesBackToTheFirst(t *testing.T) {
	first := &fake{name: "first", err: errDown}
	model := fallback(first, &fake{name: "spare"})
	ask(t.Context(), model)
	first.err = nil
	if got := ask(t.Context(), model).reply.Message.Text(); got != "first" {
		t.Errorf("The first model is back, and the reply was %q. One bad moment must not change the model for good.", got)
	}
}
