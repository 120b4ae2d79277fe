package tools

import (
	"encoding/json"
	"regexp"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func parseSchema(t *testing.T, raw any) *jsonschema.Schema {
	t.Helper()
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw.(json.RawMessage), &schema); err != nil {
		t.Fatal(err)
	}
	return &schema
}

func TestEveryToolIsNamedAndDescribed(t *testing.T) {
	validName := regexp.MustCompile(`^[a-z][a-zA-Z_]{2,63}$`)
	// ChatGPT warns its user about descriptions that give orders.
	commanding := regexp.MustCompile(`\b(MUST|ALWAYS|NEVER|IMPORTANT|[Yy]ou (must|should))\b`)
	seen := map[string]bool{}
	for _, tool := range All().Tools() {
		if !validName.MatchString(tool.Name) || seen[tool.Name] {
			t.Errorf("%q is not a valid, unique name", tool.Name)
		}
		seen[tool.Name] = true
		if tool.Title == "" || tool.Description == "" || len(tool.Description) > 300 || commanding.MatchString(tool.Description) {
			t.Errorf("%s needs a title and a short, neutral description", tool.Name)
		}
	}
}

func TestEverySchemaIsFlat(t *testing.T) {
	for _, tool := range All().Tools() {
		definition := tool.Definition(true)
		for _, raw := range []any{definition.InputSchema, definition.OutputSchema} {
			schema := parseSchema(t, raw)
			if _, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true}); err != nil || schema.Type != "object" {
				t.Errorf("%s: a schema of type %q: %v", tool.Name, schema.Type, err)
			}
			checkFlat(t, tool.Name, schema)
		}
	}
}

func checkFlat(t *testing.T, path string, schema *jsonschema.Schema) {
	t.Helper()
	if schema.Type == "" || schema.Ref != "" || len(schema.AnyOf)+len(schema.OneOf)+len(schema.AllOf) > 0 {
		t.Errorf("%s does not have exactly one type", path)
	}
	if schema.Type == "array" {
		checkFlat(t, path+"[]", schema.Items)
	}
	for name, property := range schema.Properties {
		checkFlat(t, path+"."+name, property)
	}
}
