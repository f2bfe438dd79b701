package main

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/rung/rung/ch03-tools/exercises/internal/stage"
)

func TestMain(m *testing.M) {
	stage.Watchdog("Does each recursive call go to a smaller type?")
	m.Run()
}

type mode string

type step struct {
	Do   string `json:"do" jsonschema:"what, in brief"`
	Done bool   `json:"done,omitempty"`
}

// canonical makes the order of Required, which means nothing, the same in all answers.
func canonical(s *Schema) {
	if s == nil {
		return
	}
	slices.Sort(s.Required)
	canonical(s.Items)
	for _, property := range s.Properties {
		canonical(property)
	}
}

func TestSchemas(t *testing.T) {
	const (
		types   = "A model sends the type that it is told, and the decoder refuses any other."
		ofStep  = `{"type":"object","properties":{"do":{"type":"string","description":"what, in brief"},"done":{"type":"boolean"}},"required":["do"]}`
		integer = `{"type":"integer"}`
	)
	for _, c := range []struct {
		value     any
		want, why string
	}{
		{true, `{"type":"boolean"}`, types},
		{0, integer, types},
		{int64(0), integer, types},
		{uint16(0), integer, types},
		{0.5, `{"type":"number"}`, types},
		{float32(0), `{"type":"number"}`, types},
		{mode(""), `{"type":"string"}`, "The decoder goes by a type's kind, not by its name."},
		{new(int), integer, "JSON has no pointers."},
		{[][]int{}, `{"type":"array","items":{"type":"array","items":` + integer + `}}`, "Some providers refuse an array that has no items."},
		{step{}, ofStep, "These names and words are all that the model knows of the arguments."},
		{[]*step{}, `{"type":"array","items":` + ofStep + `}`, "A struct in a list needs describing as much as one at the top."},
		{struct {
			A int
			B int `json:",omitempty"`
			C int `json:"c,omitzero"`
			D int `json:"d,omitzero,omitempty"`
		}{}, `{"type":"object","properties":{"A":` + integer + `,"B":` + integer + `,"c":` + integer + `,"d":` + integer + `},"required":["A"]}`,
			"A model makes up a value for whatever is required, so what is optional must say so."},
		{struct {
			hidden int
			Done   chan int `json:"-"`
		}{hidden: 1}, `{"type":"object"}`, "The decoder never fills these fields, so what a model sent for them would be lost."},
		{struct {
			From string `json:"from" jsonschema:"old"`
			To   string `json:"to" jsonschema:"new"`
		}{}, `{"type":"object","properties":{"from":{"type":"string","description":"old"},"to":{"type":"string","description":"new"}},"required":["from","to"]}`,
			"Two fields of one type each have their own description."},
	} {
		schema, err := schemaOf(reflect.TypeOf(c.value))
		if err != nil {
			t.Fatalf("For %T\nwant %s\n got the error: %v\n%s", c.value, c.want, err, c.why)
		}
		canonical(schema)
		if got, _ := json.Marshal(schema); string(got) != c.want {
			t.Fatalf("For %T\nwant %s\n got %s\n%s", c.value, c.want, got, c.why)
		}
	}
}

func TestWhatHasNoSchemaIsAnError(t *testing.T) {
	for _, value := range []any{
		struct{ Culprit map[string]int }{},
		struct{ Culprit []chan int }{},
		struct{ Outer []struct{ Culprit func() } }{},
	} {
		if _, err := schemaOf(reflect.TypeOf(value)); err == nil || !strings.Contains(err.Error(), "Culprit") {
			t.Fatalf("For %T, want an error that names Culprit, got %v.\nOtherwise the schema and the struct part ways, and nobody knows where.", value, err)
		}
	}
}
