package main

import (
	"slices"

	"github.com/rung/rung/ch02-loop/llm"
)

const unknown = "The program stopped before this result was saved. The call may have run. Check before you repeat it."

// Repair returns history in a form that a provider accepts. It does not modify history.
func Repair(history []llm.Message) []llm.Message {
	var repaired []llm.Message
	var waiting []llm.Call
	answerTheRest := func() {
		for _, call := range waiting {
			repaired = append(repaired, call.Answer(llm.Failure(unknown)))
		}
	}
	for _, m := range history {
		if result, ok := m.Result(); ok {
			at := slices.IndexFunc(waiting, func(c llm.Call) bool { return c.ID == result.CallID })
			if at < 0 {
				continue
			}
			waiting = slices.Delete(waiting, at, at+1)
		} else {
			answerTheRest()
			waiting = m.Calls()
		}
		repaired = append(repaired, m)
	}
	answerTheRest()
	return repaired
}
