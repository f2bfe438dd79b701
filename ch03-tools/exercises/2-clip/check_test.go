package main

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/exercises/internal/stage"
	"github.com/rung/rung/ch03-tools/tool"
)

func TestMain(m *testing.M) {
	stage.Watchdog("Does each loop that looks for a place to cut move on?")
	m.Run()
}

func through(t *testing.T, limit int, result llm.Result, err error) (llm.Result, error) {
	next := func(context.Context, *tool.Request) (llm.Result, error) { return result, err }
	return clip(limit)(next)(t.Context(), new(tool.Request))
}

func TestWhatFitsIsLeftAlone(t *testing.T) {
	for _, size := range []int{0, 1, 199, 200} {
		text := strings.Repeat("a", size)
		if got, _ := through(t, 200, llm.Success(text), nil); got.Parts.Text() != text {
			t.Fatalf("Want %d bytes to pass a limit of 200 unchanged, got %q.\nA model copies its edits from what it has read.", size, got.Parts.Text())
		}
	}
}

func TestBothEndsAreKept(t *testing.T) {
	shape := regexp.MustCompile(`(?s)^(.*)\n\[(\d+) bytes left out\]\n(.*)$`)
	for _, filler := range []string{"ok ", "é", "测试", "🙂", "a测🙂\n"} {
		for _, limit := range []int{200, 201, 202, 203, 204, 205, 206, 207, 1000} {
			for _, repeats := range []int{limit/len(filler) + 1, 5000} {
				text := "START" + strings.Repeat(filler, repeats) + "END"
				result, _ := through(t, limit, llm.Success(text), nil)
				got := result.Parts.Text()
				fail := func(want, why string) {
					t.Helper()
					t.Fatalf("With %d bytes of %q and a limit of %d, want %s. Got %d bytes: %.300q\n%s", len(text), filler, limit, want, len(got), got, why)
				}
				m := shape.FindStringSubmatch(got)
				if m == nil {
					fail("a head, the marker and a tail", "A model that is not told of a gap believes that it has seen everything.")
				}
				head, tail := m[1], m[3]
				missing := strconv.Itoa(len(text) - len(head) - len(tail))
				switch {
				case !utf8.ValidString(got):
					fail("valid UTF-8", "Half a character reaches the model as one that was never in the file.")
				case len(got) > limit || len(got) < limit-50:
					fail("the limit, or up to 50 bytes less, marker included", "More may not fit the window, and less wastes it.")
				case !strings.HasPrefix(text, head) || len(head) < limit/10:
					fail("the text's own start, a tenth of the limit or more", "The start says what was run.")
				case !strings.HasSuffix(text, tail) || len(tail) <= len(head):
					fail("the text's own end, and more of it than of the start", "The end is where the verdict is.")
				case m[2] != missing:
					fail("the marker to say "+missing, "The model decides by that number whether to ask for the rest.")
				}
			}
		}
	}
}

func TestOnlyTheTextChanges(t *testing.T) {
	half, stop := llm.Text(strings.Repeat("a", 150)), errors.New("stop")
	display := llm.Display{Summary: "exit status 1"}
	got, err := through(t, 200, llm.Result{Parts: llm.Parts{half, llm.Image{MediaType: "image/png"}, half}, Failed: true, Display: display}, stop)
	if size := len(got.Parts.Text()); size > 200 {
		t.Errorf("Want two parts of 150 bytes held to 200 together, got %d.\nThe model is sent all of them.", size)
	}
	if !got.Failed || got.Display != display {
		t.Errorf("Want Failed and Display kept, got %v and %+v.\nA failure does not become a success by being long.", got.Failed, got.Display)
	}
	if !slices.ContainsFunc(got.Parts, func(p llm.Part) bool { _, ok := p.(llm.Image); return ok }) {
		t.Error("Want the image kept.\nThe limit is on text, and the picture may be what the model asked for.")
	}
	if !errors.Is(err, stop) {
		t.Errorf("Want the handler's error passed on, got %v.\nIt is how the rest of the chain ends a turn.", err)
	}
}
