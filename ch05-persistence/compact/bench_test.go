package compact_test

import (
	"testing"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch05-persistence/compact"
)

func BenchmarkEstimate(b *testing.B) {
	var req llm.Request
	for range 200 {
		req.Messages = append(req.Messages, says(filler(500)))
	}
	for b.Loop() {
		compact.Estimate(req)
	}
	b.ReportMetric(float64(compact.Estimate(req)), "tokens")
}
