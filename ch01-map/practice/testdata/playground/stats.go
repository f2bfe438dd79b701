// Package stats summarises numbers.
package stats

import "slices"

// Median returns the middle value, or the mean of the two middle values.
func Median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	middle := len(sorted) / 2
	if len(sorted)%2 == 0 {
		return (sorted[middle] + sorted[middle+1]) / 2
	}
	return sorted[middle]
}
