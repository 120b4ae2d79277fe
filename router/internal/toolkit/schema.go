package toolkit

import (
	"encoding/json/jsontext"
	"encoding/json/v2"

	"codehands/router/internal/loosejson"
)

// schema is the part of JSON Schema that every client understands: one type a
// property and no combinators. Bounds are left to error messages, since they
// cost every chat tokens and some clients strip them.
type schema struct {
	Type        kind           `json:"type"`
	Description string         `json:"description,omitzero"`
	Enum        []string       `json:"enum,omitzero"`
	Default     jsontext.Value `json:"default,omitzero"`
	Items       *schema        `json:"items,omitzero"`
	Properties  properties     `json:"properties,omitzero"`
	Values      *schema        `json:"additionalProperties,omitzero"`
	Required    []string       `json:"required,omitzero"`
}

// properties keeps the order of declaration, which is the order of importance.
type properties []property

type property struct {
	name   string
	schema *schema
}

func (p properties) MarshalJSONTo(enc *jsontext.Encoder) error {
	if err := enc.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, each := range p {
		if err := enc.WriteToken(jsontext.String(each.name)); err != nil {
			return err
		}
		if err := json.MarshalEncode(enc, each.schema); err != nil {
			return err
		}
	}
	return enc.WriteToken(jsontext.EndObject)
}

func inputSchema(s *shape) jsontext.Value {
	root := s.schema(true)
	if root.Properties == nil {
		root.Properties = properties{} // some clients refuse an object without it
	}
	return mustEncode(root)
}

// outputSchema requires nothing, because a failure has few of the fields.
func outputSchema(s *shape) jsontext.Value { return mustEncode(s.schema(false)) }

func (s *shape) schema(input bool) *schema {
	out := &schema{Type: s.kind}
	switch {
	case s.kind == kindArray:
		out.Items = s.elem.schema(input)
	case s.elem != nil:
		out.Values = s.elem.schema(input)
	}
	for _, f := range s.fields {
		if f.hidden {
			continue
		}
		inner := f.schema(input)
		inner.Description = f.doc
		if input {
			inner.Enum, inner.Default = f.enum, f.defaultValue()
			if f.required {
				out.Required = append(out.Required, f.name)
			}
		}
		out.Properties = append(out.Properties, property{f.name, inner})
	}
	return out
}

func (f field) defaultValue() jsontext.Value {
	switch {
	case f.preset == "":
		return nil
	case f.kind == kindString:
		return mustEncode(f.preset)
	default:
		return jsontext.Value(f.preset)
	}
}

// mustEncode is for values of our own making, where a failure is a bug.
func mustEncode(value any, options ...json.Options) []byte {
	// Bytes that are not UTF-8 become U+FFFD, which can make two names of a map alike.
	options = append(options, loosejson.Options, json.Deterministic(true))
	encoded, err := json.Marshal(value, options...)
	if err != nil {
		panic(err)
	}
	return encoded
}
