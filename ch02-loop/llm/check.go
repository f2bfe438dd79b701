package llm

import (
	"fmt"
	"slices"
)

// Check returns the first reason for which a provider would refuse history.
// Above all, every call must have exactly one result, before anything else
// is said.
func Check(history []Message) error {
	used := map[string]bool{}
	var waiting []string
	for i, m := range history {
		if result, ok := m.Result(); ok {
			at := slices.Index(waiting, result.CallID)
			if at < 0 {
				return fmt.Errorf("message %d answers call %q, which is not waiting for a result", i+1, result.CallID)
			}
			waiting = slices.Delete(waiting, at, at+1)
			continue
		}
		if len(waiting) > 0 {
			break
		}
		calls := m.Calls()
		switch {
		case m.Role == Tool:
			return fmt.Errorf("message %d is from a tool and does not hold exactly one result", i+1)
		case m.Role == Assistant && len(calls) == 0 && m.Text() == "":
			return fmt.Errorf("message %d has neither text nor calls", i+1)
		}
		for _, call := range calls {
			if call.ID == "" || used[call.ID] {
				return fmt.Errorf("message %d has a call whose id %q is empty or already used", i+1, call.ID)
			}
			used[call.ID] = true
			waiting = append(waiting, call.ID)
		}
	}
	if len(waiting) > 0 {
		return fmt.Errorf("call %q has no result", waiting[0])
	}
	return nil
}
