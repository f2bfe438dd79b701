package main

import (
	"fmt"
	"reflect"
)

// A Schema is the part of JSON Schema that every provider accepts.
type Schema struct {
	Type        string             `json:"type"`
	Description string             `json:"description,omitempty"`
	Items       *Schema            `json:"items,omitempty"`
	Properties  map[string]*Schema `json:"properties,omitempty"`
	Required    []string           `json:"required,omitempty"`
}

// schemaOf describes the JSON that decodes into t.
func schemaOf(t reflect.Type) (*Schema, error) {
	if t.Kind() == reflect.String {
		return &Schema{Type: "string"}, nil
	}
	// TODO: the rest of the table.
	return nil, fmt.Errorf("%v has no schema", t)
}
