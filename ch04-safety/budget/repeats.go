package budget

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
)

const (
	longestCycle = 4 // steps: A,B,A,B is as stuck as A,A,A
	warnAt       = 3 // times round
	stopAt       = 5
)

// repeats follows one agent's steps.
type repeats struct {
	steps  []step
	warned bool
}

// A step is its calls and their results: the same test with another outcome is progress.
type step struct{ calls, results []string }

// What differs between two runs of a command when nothing has changed.
var noise = regexp.MustCompile(`\d+\.\d+\s?m?s\b|\d+\s?ms\b|\(cached\)|output-\d+\.txt`)

func (s step) same(other step) bool {
	return slices.Equal(s.calls, other.calls) && slices.EqualFunc(s.results, other.results, func(a, b string) bool {
		return a == b || noise.ReplaceAllString(a, "") == noise.ReplaceAllString(b, "")
	})
}

// watch goes by the history, so it sees calls that were too broken to run.
func (a *account) watch(e event.Envelope) {
	added, ok := e.Event.(agent.Added)
	if !ok {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.repeats[e.Call]
	if r == nil || added.Message.Role == llm.User { // the user may ask for the same again
		r = new(repeats)
		a.repeats[e.Call] = r
	}
	if added.Message.Role == llm.Assistant {
		var s step
		for _, call := range added.Message.Calls() {
			s.calls = append(s.calls, call.Name, call.Args)
		}
		r.steps = append(r.steps[max(len(r.steps)-longestCycle*stopAt, 0):], s)
	}
	if result, ok := added.Message.Result(); ok && len(r.steps) > 0 {
		last := &r.steps[len(r.steps)-1]
		last.results = append(last.results, result.Parts.Text())
	}
}

// Repeats is for agent.Agent's Pending. When the last few steps have come round
// three times with the same results, it warns the model. At five it ends the turn.
func Repeats(ctx context.Context, idle bool) ([]llm.Message, error) {
	a, ok := ctx.Value(accountKey{}).(*account)
	if !ok || idle {
		return nil, nil
	}
	switch rounds, warn := a.rounds(event.Call(ctx)); {
	case rounds >= stopAt:
		return nil, fmt.Errorf("%w: the model has repeated the same calls %d times, with the same results. Tell it what to try instead", ErrLimit, rounds)
	case warn:
		event.Emit(ctx, event.Notice{Text: "The model is repeating itself, and has been told so."})
		return []llm.Message{{Role: llm.Note, Parts: llm.Parts{llm.Text(fmt.Sprintf(
			"You have made the same calls %d times and got the same results. Do something different, or tell the user what is in the way.", rounds))}}}, nil
	}
	return nil, nil
}

func (a *account) rounds(call string) (rounds int, warn bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := a.repeats[call]
	if r == nil {
		return 0, false
	}
	for cycle := 1; cycle <= longestCycle; cycle++ {
		same := cycle
		for i := len(r.steps) - 1; i >= cycle && r.steps[i].same(r.steps[i-cycle]); i-- {
			same++
		}
		rounds = max(rounds, same/cycle)
	}
	warn, r.warned = rounds >= warnAt && !r.warned, rounds >= warnAt
	return rounds, warn
}
