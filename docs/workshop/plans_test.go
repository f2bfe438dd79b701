package workshop_test

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A slot is a row of a plan: its start, its minutes, and what happens.
var slot = regexp.MustCompile(`(?m)^\| (\d+):(\d\d) \| *(\d*) \| (.*) \|$`)

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the last row has no minutes
	return n
}

func TestTheExercisesFitTheirSlots(t *testing.T) {
	page, err := os.ReadFile("plans.md")
	require.NoError(t, err)
	link, estimate := regexp.MustCompile(`\((\S+/exercises/\S+)\)`), regexp.MustCompile(`About (\d+) minutes`)
	require.Regexp(t, link, string(page))
	for _, row := range slot.FindAllStringSubmatch(string(page), -1) {
		needed := 0
		for _, exercise := range link.FindAllStringSubmatch(row[4], -1) {
			task, err := os.ReadFile(exercise[1])
			require.NoError(t, err)
			require.Regexp(t, estimate, string(task))
			needed += number(estimate.FindStringSubmatch(string(task))[1])
		}
		assert.LessOrEqual(t, needed, number(row[3]), row[0])
	}
}

func TestTheTimingsAddUp(t *testing.T) {
	page, err := os.ReadFile("plans.md")
	require.NoError(t, err)
	lengths := map[string]int{}
	for _, plan := range strings.Split(string(page), "\n## ")[1:] {
		name, _, _ := strings.Cut(plan, "\n")
		rows := slot.FindAllStringSubmatch(plan, -1)
		require.Len(t, rows, strings.Count(plan, "\n| ")-1, "%s: a row is not START | MINUTES | WHAT", name)
		start := func(row []string) int { return 60*number(row[1]) + number(row[2]) }
		for _, row := range rows {
			assert.Equal(t, start(rows[0])+lengths[name], start(row), "%s: this does not start when the one before ends: %s", name, row[0])
			lengths[name] += number(row[3])
		}
	}
	assert.Equal(t, map[string]int{"Two hours": 2 * 60, "A day": 8 * 60}, lengths)
}
