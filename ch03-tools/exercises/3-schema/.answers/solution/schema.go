package main

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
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
	switch t.Kind() {
	case reflect.String:
		return &Schema{Type: "string"}, nil
	case reflect.Bool:
		return &Schema{Type: "boolean"}, nil
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64,
		reflect.Uint, reflect.Uint8, reflect.Uint16, reflect.Uint32, reflect.Uint64:
		return &Schema{Type: "integer"}, nil
	case reflect.Float32, reflect.Float64:
		return &Schema{Type: "number"}, nil
	case reflect.Pointer:
		return schemaOf(t.Elem())
	case reflect.Slice:
		items, err := schemaOf(t.Elem())
		if err != nil {
			return nil, err
		}
		return &Schema{Type: "array", Items: items}, nil
	case reflect.Struct:
		return objectOf(t)
	}
	return nil, fmt.Errorf("%v has no schema", t)
}

func objectOf(t reflect.Type) (*Schema, error) {
	object := &Schema{Type: "object", Properties: map[string]*Schema{}}
	for field := range t.Fields() {
		tag := field.Tag.Get("json")
		if !field.IsExported() || tag == "-" {
			continue
		}
		property, err := schemaOf(field.Type)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", field.Name, err)
		}
		property.Description = field.Tag.Get("jsonschema")

		pieces := strings.Split(tag, ",")
		name, options := cmp.Or(pieces[0], field.Name), pieces[1:]
		object.Properties[name] = property
		if !slices.Contains(options, "omitempty") && !slices.Contains(options, "omitzero") {
			object.Required = append(object.Required, name)
		}
	}
	return object, nil
}
