package budget_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rung/rung/ch02-loop/agent"
	"github.com/rung/rung/ch02-loop/event"
	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch04-safety/budget"
	"github.com/rung/rung/ch04-safety/permit"
)

// endless is a model that always makes another call, and the tool that it calls.
type endless struct {
	steps   int
	usage   llm.Usage
	args    func(step int) string
	result  func(ctx context.Context, step int) string
	history agent.Memory
}

func (e *endless) Reply(context.Context, llm.Request) (llm.Reply, error) {
	e.steps++
	call := llm.Call{ID: fmt.Sprint(e.steps), Name: "t", Args: fmt.Sprint(e.steps)}
	if e.args != nil {
		call.Args = e.args(e.steps)
	}
	return llm.Reply{Message: llm.Message{Role: llm.Assistant, Parts: llm.Parts{call}}, Usage: e.usage}, nil
}

func (*endless) Specs() []llm.ToolSpec  { return nil }
func (*endless) Parallel(llm.Call) bool { return false }

func (e *endless) Call(ctx context.Context, _ llm.Call) (llm.Result, error) {
	if e.result == nil {
		return llm.Success("ok"), nil
	}
	return llm.Success(e.result(ctx, e.steps)), nil
}

func (e *endless) run(ctx context.Context, t *testing.T, limits budget.Limits, price budget.Price) error {
	a := &agent.Agent{Model: budget.Charge(e, price), Tools: e, History: &e.history, Pending: budget.Repeats}
	_, err := budget.Limit(a, limits).Run(ctx, llm.Prompt("go"))
	require.NoError(t, llm.Check(e.history))
	return err
}

func TestLimits(t *testing.T) {
	price := func(u llm.Usage) float64 { return float64(u.Output) / 100 }
	for setting, limits := range map[string]budget.Limits{
		"max_steps": {Steps: 3}, "max_tokens": {Tokens: 250}, "max_cost": {Cost: 0.25},
	} {
		e := &endless{usage: llm.Usage{Input: 90, Output: 10}}
		for turn := 1; turn <= 2; turn++ {
			err := e.run(t.Context(), t, limits, price)
			assert.ErrorIs(t, err, budget.ErrLimit)
			assert.ErrorContains(t, err, setting)
			assert.Equal(t, 3*turn, e.steps, "each turn starts afresh")
		}
	}
}

func TestALimitNeverSilentlyLapses(t *testing.T) {
	e := new(endless)
	assert.ErrorContains(t, e.run(t.Context(), t, budget.Limits{Cost: 1}, nil), "price is not known")
	assert.Zero(t, e.steps)

	assert.ErrorContains(t, e.run(t.Context(), t, budget.Limits{Tokens: 1000, Steps: 50}, nil), "max_tokens", "though no usage is reported")
}

func TestAnInnerTurnSpendsFromTheOuterAccount(t *testing.T) {
	inner := new(endless)
	outer := &endless{result: func(ctx context.Context, _ int) string {
		return inner.run(ctx, t, budget.Limits{Steps: 99}, nil).Error()
	}}
	assert.ErrorIs(t, outer.run(t.Context(), t, budget.Limits{Steps: 4}, nil), budget.ErrLimit)
	assert.Equal(t, []int{1, 3}, []int{outer.steps, inner.steps})
}

func TestTimeStandsStillDuringAQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		e := &endless{result: func(ctx context.Context, _ int) string {
			event.Emit(ctx, permit.Asked{})
			time.Sleep(time.Hour)
			event.Emit(ctx, permit.Answered{})
			select {
			case <-time.After(25 * time.Second):
			case <-ctx.Done():
			}
			return ""
		}}
		began := time.Now()
		assert.ErrorContains(t, e.run(t.Context(), t, budget.Limits{Time: time.Minute}, nil), "max_time")
		assert.Equal(t, 3*time.Hour+time.Minute, time.Since(began))
	})
}

func TestRepeatsGetAWarningAndThenAStop(t *testing.T) {
	same := func(int) string { return "a" }
	for name, c := range map[string]struct {
		e                 endless
		warnedAt, stopped int
	}{
		"one call":          {endless{args: same}, 3, 5},
		"two in turn":       {endless{args: func(n int) string { return fmt.Sprint(n % 2) }}, 6, 10},
		"four in turn":      {endless{args: func(n int) string { return fmt.Sprint(n % 4) }}, 12, 20},
		"only times differ": {endless{args: same, result: func(_ context.Context, n int) string { return fmt.Sprintf("FAIL 0.%ds", n) }}, 3, 5},
		"a countdown":       {endless{args: same, result: func(_ context.Context, n int) string { return fmt.Sprintf("%ds left", 99-n) }}, 0, 30},
		"results differ":    {endless{args: same, result: func(_ context.Context, n int) string { return fmt.Sprint(n, " failed") }}, 0, 30},
	} {
		t.Run(name, func(t *testing.T) {
			var warnedAt int
			ctx := event.Listen(t.Context(), func(e event.Envelope) {
				if added, ok := e.Event.(agent.Added); ok && strings.Contains(added.Message.Text(), "same calls") {
					warnedAt += c.e.steps
				}
			})
			assert.ErrorIs(t, c.e.run(ctx, t, budget.Limits{Steps: 30}, nil), budget.ErrLimit)
			assert.Equal(t, []int{c.warnedAt, c.stopped}, []int{warnedAt, c.e.steps})
		})
	}
}
