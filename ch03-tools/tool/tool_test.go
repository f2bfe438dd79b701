package tool_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/tool"
)

func ExampleNew() {
	type args struct {
		Text  string `json:"text" jsonschema:"what to repeat"`
		Times int    `json:"times,omitempty"`
	}
	repeat := tool.New(tool.Func[args]{
		Name: "repeat",
		Run: func(_ context.Context, a args) (llm.Result, error) {
			return llm.Success(strings.Repeat(a.Text, max(a.Times, 1))), nil
		},
	})
	fmt.Println(string(repeat.Spec.Schema))

	set := tool.NewSet([]tool.Tool{repeat})
	for _, raw := range []string{`{"text":"ab","times":2}`, `{"txt":"ab","times":"2"}`} {
		result, _ := set.Call(context.Background(), llm.Call{Name: "repeat", Args: raw})
		fmt.Println(result.Parts.Text())
	}
	// Output:
	// {"type":"object","properties":{"text":{"type":"string","description":"what to repeat"},"times":{"type":"integer"}},"required":["text"]}
	// abab
	// repeat was not run: "text" is required; "times" must be of type integer, not the string "2"; "txt" is not an argument (did you mean "text"?). It takes: text (string), times (integer, optional)
}

type none struct{}

func call(t *testing.T, f tool.Func[none], chain ...tool.Middleware) llm.Result {
	f.Name = "t"
	result, err := tool.NewSet([]tool.Tool{tool.New(f)}, chain...).Call(t.Context(), llm.Call{Name: "t", Args: "{}"})
	require.NoError(t, err)
	return result
}

func says(text string) func(context.Context, none) (llm.Result, error) {
	return func(context.Context, none) (llm.Result, error) { return llm.Success(text), nil }
}

func declares(e tool.Effect) func(none) tool.Effect { return func(none) tool.Effect { return e } }

func TestValidation(t *testing.T) {
	type args struct {
		Path  string  `json:"path"`
		Small int8    `json:"small,omitempty"`
		Ratio float64 `json:"ratio,omitempty"`
		Steps []struct {
			Done bool `json:"done"`
		} `json:"steps,omitempty"`
		Env map[string]string `json:"env,omitempty"`
	}
	probe := tool.New(tool.Func[args]{Name: "probe", Run: func(context.Context, args) (llm.Result, error) {
		return llm.Success("ran"), nil
	}})
	assert.NotRegexp(t, `additionalProperties|null|minimum`, string(probe.Spec.Schema))

	set := tool.NewSet([]tool.Tool{probe})
	for raw, want := range map[string]string{
		`{"path":"","ratio":1,"small":null}`:      "ran",
		`{"path":null}`:                           `"path" is required`,
		`{"Path":"a"}`:                            `did you mean "path"`,
		`{"path":"a","small":1.5}`:                `"small" must be of type integer`,
		`{"path":"a","small":999}`:                `"small" cannot hold the number 999`,
		`{"path":"a","steps":[{"done":"maybe"}]}`: `"steps[0].done" must be of type boolean`,
		`{"path":"a","env":{"A":1}}`:              `"env.A" must be of type string`,
		`[]`:                                      "the arguments must be of type object",
		`{"path":"a"}{"path":"b"}`:                "not valid JSON",
	} {
		result, err := set.Call(t.Context(), llm.Call{Name: "probe", Args: raw})
		require.NoError(t, err)
		assert.Contains(t, result.Parts.Text(), want, raw)
		assert.Equal(t, want != "ran", result.Failed, raw)
	}

	result, err := set.Call(t.Context(), llm.Call{Name: "prob", Args: "{}"})
	require.NoError(t, err)
	assert.Equal(t, llm.Failure(`There is no tool named "prob" (did you mean "probe"?). The tools are: probe.`), result)
}

func TestChainRunsOutermostFirst(t *testing.T) {
	var order []string
	mark := func(name string) tool.Middleware {
		return func(next tool.Handler) tool.Handler {
			return func(ctx context.Context, r *tool.Request) (llm.Result, error) {
				order = append(order, name)
				return next(ctx, r)
			}
		}
	}
	result := call(t, tool.Func[none]{Run: func(context.Context, none) (llm.Result, error) {
		return llm.Result{}, errors.New("it broke")
	}}, mark("outer"), mark("inner"))
	assert.Equal(t, []string{"outer", "inner"}, order)
	assert.Equal(t, llm.Failure("it broke"), result)
}

func TestConfirm(t *testing.T) {
	var asked []string
	refuse := tool.Confirm(func(_ context.Context, question string) (bool, error) {
		asked = append(asked, question)
		return false, nil
	})
	for _, effect := range []tool.Effect{{Reads: []string{"a"}}, {Harmless: true}} {
		assert.False(t, call(t, tool.Func[none]{Effect: declares(effect), Run: says("ran")}, refuse).Failed)
	}
	for _, effect := range []tool.Effect{
		{}, // a tool that declares nothing could do anything
		{Command: "rm x"},
		{Writes: []string{"a"}, Diff: func(context.Context) (string, error) { return "+new", nil }},
		{Writes: []string{"a"}, Diff: func(context.Context) (string, error) { return "", errors.New("no match") }},
	} {
		assert.True(t, call(t, tool.Func[none]{Effect: declares(effect), Run: says("ran")}, refuse).Failed)
	}
	assert.Equal(t, []string{"{}", "rm x", "+new"}, asked)
}

func TestOnlyTheApprovedDiffIsMade(t *testing.T) {
	diff := "+one line"
	effect := tool.Effect{Writes: []string{"a"}, Diff: func(context.Context) (string, error) { return diff, nil }}
	result := call(t, tool.Func[none]{Effect: declares(effect), Run: says("ran")},
		tool.Confirm(func(context.Context, string) (bool, error) {
			diff = "+something else"
			return true, nil
		}))
	assert.Contains(t, result.Parts.Text(), "changed while this waited")
}

func TestTimeoutStartsAfterApproval(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slowYes := tool.Confirm(func(context.Context, string) (bool, error) { time.Sleep(time.Hour); return true, nil })
		hang := func(ctx context.Context, _ none) (llm.Result, error) { <-ctx.Done(); return llm.Result{}, ctx.Err() }
		for declared, want := range map[time.Duration]time.Duration{0: time.Minute, 5 * time.Minute: 5 * time.Minute} {
			began := time.Now()
			result := call(t, tool.Func[none]{Effect: declares(tool.Effect{Timeout: declared}), Run: hang},
				slowYes, tool.Timeout(time.Minute))
			assert.Equal(t, time.Hour+want, time.Since(began))
			assert.Contains(t, result.Parts.Text(), "timed out after "+want.String())
		}
	})
}

func TestCap(t *testing.T) {
	for pad := range 4 {
		long := "first" + strings.Repeat("x", pad) + strings.Repeat("😀", 20_000) + "\xff last"
		text := call(t, tool.Func[none]{Run: says(long)}, tool.Cap).Parts.Text()
		assert.LessOrEqual(t, len(text), tool.MaxResult)
		assert.True(t, utf8.ValidString(text))
		assert.Regexp(t, `(?s)^first.*bytes left out.* last$`, text)
	}
}

func TestNoArgumentHidesBehindANull(t *testing.T) {
	echo := tool.New(tool.Func[struct {
		Text string `json:"text"`
	}]{Name: "echo"})
	_, err := echo.Bind(`{"text":"shown","TEXT":"hidden","TEXT":null}`)
	assert.ErrorContains(t, err, `"TEXT" is not an argument`)
}
