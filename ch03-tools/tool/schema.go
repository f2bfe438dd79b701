package tool

import "github.com/google/jsonschema-go/jsonschema"

// simplified keeps the keywords that every provider accepts. Some refuse the
// whole request over "additionalProperties" or a list of types.
func simplified(s *jsonschema.Schema) *jsonschema.Schema {
	if s == nil {
		return nil
	}
	out := &jsonschema.Schema{
		Type: typeOf(s), Description: s.Description, Enum: s.Enum, Items: simplified(s.Items),
		Required: s.Required, PropertyOrder: s.PropertyOrder,
	}
	if out.Type == "object" {
		out.Properties = map[string]*jsonschema.Schema{}
		for name, property := range s.Properties {
			out.Properties[name] = simplified(property)
		}
	}
	return out
}

// typeOf overlooks the "null" that pointers and slices also allow.
func typeOf(s *jsonschema.Schema) string {
	for _, t := range s.Types {
		if t != "null" {
			return t
		}
	}
	return s.Type
}
