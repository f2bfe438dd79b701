package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var week = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

// call runs the tool in a folder that has week.txt, and returns the days in its answer.
func call(t *testing.T, arguments string) ([]string, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "week.txt"), []byte(strings.Join(week, "\n")+"\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if p := recover(); p != nil {
			t.Fatalf("%s made it panic: %v\nReturn an error instead. A panic ends the program, and the conversation with it.", arguments, p)
		}
	}()
	text, err := readLines(dir, arguments)
	if err != nil {
		err = textError(strings.ReplaceAll(err.Error(), dir, "")) // the folder's name has digits of its own
	}
	return regexp.MustCompile(`[A-Z][a-z]+day`).FindAllString(text, -1), err
}

type textError string

func (e textError) Error() string { return string(e) }

func TestTellsTheModelHowToCallIt(t *testing.T) {
	if spec.Name != "read_lines" || strings.TrimSpace(spec.Description) == "" {
		t.Error("spec needs the name read_lines and a description. The model chooses a tool by those alone.")
	}
	var schema struct {
		Type       string
		Properties map[string]struct{ Type string }
		Required   []string
	}
	data, err := json.Marshal(spec.Parameters)
	if err == nil {
		err = json.Unmarshal(data, &schema)
	}
	if err != nil || schema.Type != "object" {
		t.Fatalf(`Parameters must be a JSON Schema of "type": "object", or a provider refuses every request. (Error: %v)`, err)
	}
	for _, want := range [][2]string{{"path", "string"}, {"from", "integer"}, {"to", "integer"}} {
		if name, kind := want[0], want[1]; schema.Properties[name].Type != kind || !slices.Contains(schema.Required, name) {
			t.Fatalf("The schema must have %q as a required %s. The model sends what the schema says, whatever your code expects.", name, kind)
		}
	}
}

func TestReadsTheLinesAskedFor(t *testing.T) {
	const arguments = `{"path":"week.txt","from":2,"to":4}`
	if days, err := call(t, arguments); err != nil || !slices.Equal(days, week[1:4]) {
		t.Errorf("%s must give %v, from the file in dir. It gave %v (error: %v).\nA model that is one line out edits the wrong line.", arguments, week[1:4], days, err)
	}
}

func TestStopsAtTheEndOfTheFile(t *testing.T) {
	if days, err := call(t, `{"path":"week.txt","from":7,"to":100}`); err != nil || !slices.Equal(days, week[6:]) {
		t.Errorf("Lines 7 to 100 of seven must give [Sunday]. It gave %v (error: %v).\nThe model cannot know a file's length before it has looked.", days, err)
	}
}

func TestSaysHowLongTheFileIs(t *testing.T) {
	for _, from := range []string{"20", "8"} {
		_, err := call(t, `{"path":"week.txt","from":`+from+`,"to":30}`)
		if err == nil || !regexp.MustCompile(`\b7\b`).MatchString(err.Error()) {
			t.Fatalf("Starting at line %s of seven must be an error that mentions 7. The error was: %v\nWith that number, the model's next call can be right.", from, err)
		}
	}
}

func TestRefusesNonsense(t *testing.T) {
	for _, arguments := range []string{
		`{"path":"week.txt","from":0,"to":2}`,
		`{"path":"week.txt","from":-3,"to":2}`,
		`{"path":"week.txt","from":5,"to":2}`,
		`{"path":"week.txt"}`,
		`{"path":"week.txt","from":1,"to":`,
		`{"path":"month.txt","from":1,"to":2}`,
	} {
		if _, err := call(t, arguments); err == nil {
			t.Fatalf("%s must be an error. A model takes any other answer for the truth about the file.", arguments)
		}
	}
}
