package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rung/rung/ch02-loop/llm"
	"github.com/rung/rung/ch03-tools/exercises/internal/stage"
	"github.com/rung/rung/ch03-tools/tool"
)

func TestMain(m *testing.M) {
	stage.Watchdog("Is the tool waiting for an answer? It should ask nothing.")
	m.Run()
}

func TestTheModelIsToldHowToCallIt(t *testing.T) {
	spec := copyTool(t.TempDir()).Spec
	var schema struct {
		Required   []string
		Properties map[string]struct{ Type, Description string }
	}
	if err := json.Unmarshal(spec.Schema, &schema); err != nil {
		t.Fatal(err)
	}
	for _, want := range [][2]string{{"from", "string"}, {"to", "string"}, {"overwrite", "boolean"}} {
		if got := schema.Properties[want[0]]; got.Type != want[1] || got.Description == "" {
			t.Fatalf("Want an argument %q, a %s with a description, in %s.\nThe model cannot see your code, only this.", want[0], want[1], spec.Schema)
		}
	}
	if slices.Sort(schema.Required); !slices.Equal(schema.Required, []string{"from", "to"}) {
		t.Errorf("Want from and to required, got %q.\nValidation turns a call back only for what is required.", schema.Required)
	}
	if spec.Description == "" {
		t.Error("Want a description of the tool.\nThe model chooses among its tools by reading them.")
	}
}

func TestItDeclaresWhatItTouches(t *testing.T) {
	copier := copyTool(t.TempDir())
	action, err := copier.Bind(`{"from":".env","to":"notes.txt"}`)
	if err != nil {
		t.Fatalf("Want a call with from and to accepted, got: %v.\nUntil it is, there is no effect to judge.", err)
	}
	if got := action.Effect.Reads; !slices.Equal(got, []string{".env"}) {
		t.Errorf("Want Reads to be [.env], got %v.\nAn undeclared read lets a model copy a secret to a name that nobody guards.", got)
	}
	if got := action.Effect.Writes; !slices.Equal(got, []string{"notes.txt"}) || action.Effect.Harmless {
		t.Errorf("Want Writes to be [notes.txt] and Harmless unset, got %+v.\nConfirm does not ask about a call that seems only to read.", action.Effect)
	}
	if copier.Parallel {
		t.Error("Want the tool to run alone.\nA model that asks for a copy and then reads it means *then*.")
	}
}

func TestItCopies(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a": "one\r\n", "b": "two\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	set := tool.NewSet([]tool.Tool{copyTool(dir)})
	for _, step := range []struct {
		args, want string
		fails      bool
		why        string
	}{
		{`{"from":"a","to":"c"}`, "one\r\n", false, "A model's paths start at the workspace, and it needs to hear that the call worked."},
		{`{"from":"b","to":"c"}`, "one\r\n", true, "The model did not ask to lose that file, and must hear that nothing was copied."},
		{`{"from":"b","to":"c","overwrite":true}`, "two\n", false, "The error told the model to set overwrite, so that has to work."},
	} {
		result, err := set.Call(t.Context(), llm.Call{Name: "copy_file", Args: step.args})
		got, _ := os.ReadFile(filepath.Join(dir, "c"))
		if err != nil || result.Failed != step.fails || result.Parts.Text() == "" || string(got) != step.want {
			t.Fatalf("After %s, want c to hold %q, and some words with Failed=%v. It holds %q, and the result is %q with Failed=%v.\n%s",
				step.args, step.want, step.fails, got, result.Parts.Text(), result.Failed, step.why)
		}
	}
}
