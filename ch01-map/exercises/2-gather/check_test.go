package main

import (
	"fmt"
	"slices"
	"testing"
)

func expect(t *testing.T, fragments []Fragment, want []Call, why string) {
	if got := gather(fragments); !slices.Equal(got, want) {
		t.Errorf("%s\ngiven %+v\nwant  %+v\ngot   %+v", why, fragments, want, got)
	}
}

func TestJoinsTheSlicesOfOneCall(t *testing.T) {
	expect(t, []Fragment{{0, "a", "read_file", `{"pa`}, {0, "", "", `th":"my `}, {0, "", "", ` notes"}`}},
		[]Call{{"a", "read_file", `{"path":"my  notes"}`}},
		"The slices must be joined exactly as they came. A server cuts them anywhere, even inside a word.")
}

func TestFindsNoCallsInPlainText(t *testing.T) {
	expect(t, nil, nil, "With no fragments there must be no calls. That is how the loop knows that the turn is over.")
}

func TestLeavesNoGaps(t *testing.T) {
	expect(t, []Fragment{{2, "a", "list_dir", "{}"}, {5, "b", "list_dir", "{}"}},
		[]Call{{"a", "list_dir", "{}"}, {"b", "list_dir", "{}"}},
		"A block with no fragments is not a call. An empty call in the history gets every later request refused.")
}

func TestSortsMixedFragments(t *testing.T) {
	expect(t, []Fragment{{0, "a", "read_file", `{"path":`}, {1, "b", "read_file", `{"path":`}, {0, "", "", `"x"}`}, {1, "", "", `"y"}`}},
		[]Call{{"a", "read_file", `{"path":"x"}`}, {"b", "read_file", `{"path":"y"}`}},
		"A slice belongs to its block, not to the newest call. Otherwise one call gets another's arguments.")
}

func TestTakesARepeatedNameOnce(t *testing.T) {
	expect(t, []Fragment{{0, "a", "list_dir", "{"}, {0, "a", "list_dir", "}"}},
		[]Call{{"a", "list_dir", "{}"}},
		"Only the arguments come in slices. An id or a name that is repeated is still the same one.")
}

func TestGivesEmptyArgumentsTheirBraces(t *testing.T) {
	expect(t, []Fragment{{0, "a", "list_dir", ""}}, []Call{{"a", "list_dir", "{}"}},
		"No arguments must become {}. An empty string is not JSON, so a provider would refuse the history.")
}

func TestKeepsTheOrder(t *testing.T) {
	var fragments []Fragment
	var want []Call
	for i, block := range []int{3, 1, 4, 15, 9, 2} {
		fragments = append(fragments, Fragment{block, fmt.Sprint(i), "step", "{}"})
		want = append(want, Call{fmt.Sprint(i), "step", "{}"})
	}
	expect(t, fragments, want, `Calls must stay in the order in which they began: "write, then test" is not "test, then write".`)
}
