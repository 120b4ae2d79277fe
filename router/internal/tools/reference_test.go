package tools

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"
	"testing"

	"codehands/router/config"
	"codehands/router/internal/toolkit"
)

const referenceOpening = `# Tools

<!-- Generated from the tools' definitions by: go test ./router/internal/tools -update -->

[Conventions](conventions.md) covers what all tools share: many items a call, errors, windows and ` + "`workspace`" + `.
A tool marked ⧉ takes 1 to 16 items in ` + "`requests`" + ` and answers each in ` + "`results`" + `.
Required fields are bold. Every result also has ` + "`success`" + `, and ` + "`error`" + ` when that is false.

| Tool | Title | Effect | Listed |
|---|---|---|---|
`

// documented is a schema that remembers the order of its properties.
type documented struct {
	Type        string         `json:"type"`
	Description string         `json:"description"`
	Enum        []string       `json:"enum"`
	Default     jsontext.Value `json:"default"`
	Items       *documented    `json:"items"`
	Properties  properties     `json:"properties"`
	Required    []string       `json:"required"`

	name string
}

type properties []documented

func (p *properties) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	for _, err := dec.ReadToken(); err == nil; {
		name, err := dec.ReadToken()
		if err != nil || name.Kind() == '}' {
			return err
		}
		*p = append(*p, documented{name: name.String()})
		if err := json.UnmarshalDecode(dec, &(*p)[len(*p)-1]); err != nil {
			return err
		}
	}
	return nil
}

// reference writes docs/tools.md.
func reference(t *testing.T, tools []*toolkit.Tool) string {
	var index, sections strings.Builder
	effects := map[toolkit.Effect]string{toolkit.Reads: "reads", toolkit.Adds: "adds", toolkit.Changes: "changes"}
	for _, tool := range tools {
		input, output := document(t, tool.Definition(true).InputSchema), document(t, tool.Definition(true).OutputSchema)
		mark, rows := "", inputRows(input, "")
		if len(input.Properties) > 0 && input.Properties[0].name == "requests" {
			item := *input.Properties[0].Items
			input.Properties = input.Properties[1:]
			mark, rows, output = " ⧉", inputRows(item, "requests[].")+inputRows(input, ""), *output.Properties[0].Items
		}
		fmt.Fprintf(&index, "| [`%s`](#%s)%s | %s | %s | %s |\n", tool.Name, strings.ToLower(tool.Name), mark, tool.Title, effects[tool.Effect], listedWhen(tool))
		fmt.Fprintf(&sections, "\n## %s\n\n%s\n\n", tool.Name, tool.Description)
		if rows != "" {
			fmt.Fprintf(&sections, "| Input | Type | Default | Notes |\n|---|---|---|---|\n%s\n", rows)
		}
		output.Properties = slices.DeleteFunc(output.Properties, func(p documented) bool {
			return slices.Contains([]string{"success", "skipped", "error", "notices", "replayed"}, p.name) || p.name == "step" && p.Description == ""
		})
		fmt.Fprintf(&sections, "Result:\n\n%s", resultList(output))
	}
	return referenceOpening + index.String() + sections.String()
}

func document(t *testing.T, schema any) (d documented) {
	t.Helper()
	encoded, err := json.Marshal(schema)
	if err == nil {
		err = json.Unmarshal(encoded, &d)
	}
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func listedWhen(tool *toolkit.Tool) string {
	switch {
	case tool.Listed == nil:
		return "always"
	case tool.Listed(toolkit.Audience{Config: &config.Config{}, Elicitation: true}):
		return "for clients with forms"
	case tool.Listed(toolkit.Audience{Config: &config.Config{Desktop: true}}):
		return "with `desktop`"
	default:
		return "with `mcpServers`"
	}
}

func inputRows(object documented, prefix string) (rows string) {
	for _, p := range object.Properties {
		name, kind, preset := "`"+prefix+p.name+"`", p.Type, ""
		if slices.Contains(object.Required, p.name) {
			name = "**" + name + "**"
		}
		if p.Items != nil {
			kind = p.Items.Type + "[]"
		}
		if p.Enum != nil {
			kind = "`" + strings.Join(p.Enum, "`, `") + "`"
		}
		if p.Default != nil {
			preset = "`" + string(p.Default) + "`"
		}
		rows += fmt.Sprintf("| %s | %s | %s | %s |\n", name, kind, preset, strings.ReplaceAll(p.Description, "|", `\|`))
		if p.Items != nil {
			rows += inputRows(*p.Items, prefix+p.name+"[].")
		}
	}
	return rows
}

// resultList gives a line to each field that has more to say than its name.
func resultList(object documented) string {
	var plain []string
	var lines string
	for _, p := range object.Properties {
		switch text := "`" + outline(p) + "`"; {
		case p.Description != "":
			lines += "- " + text + ": " + p.Description + "\n"
		case strings.Contains(text, "{"):
			lines += "- " + text + "\n"
		default:
			plain = append(plain, text)
		}
	}
	if plain == nil {
		return lines
	}
	return "- " + strings.Join(plain, ", ") + "\n" + lines
}

func outline(d documented) string {
	var inner []string
	for _, p := range d.Properties {
		inner = append(inner, outline(p))
	}
	switch {
	case d.Items != nil:
		return d.name + "[" + outline(*d.Items) + "]"
	case inner != nil && d.name != "error":
		return d.name + "{" + strings.Join(inner, ", ") + "}"
	default:
		return d.name
	}
}
