package upstream

import (
	"encoding/base64"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/internal/loosejson"
)

// Result is what a tool answered.
type Result struct {
	Text    string        // all that is text, or else the structured content
	Media   []mcp.Content // images, sound and other binary content
	IsError bool
	bytes   int
}

// Masked returns a copy with mask applied to all that the model can read as text.
func (r Result) Masked(mask func(string) string) Result {
	r.Text, r.Media = mask(r.Text), slices.Clone(r.Media)
	for i, content := range r.Media {
		if embedded, ok := content.(*mcp.EmbeddedResource); ok {
			renamed := *embedded.Resource
			renamed.URI = mask(renamed.URI)
			r.Media[i] = &mcp.EmbeddedResource{Resource: &renamed}
		}
	}
	return r
}

// answer is a tool's result as the server sent it.
type answer struct {
	Content    []block        `json:"content"`
	Structured jsontext.Value `json:"structuredContent"`
	IsError    bool           `json:"isError"`
	Type       string         `json:"resultType"`
}

type block struct {
	Type     string    `json:"type"`
	Text     string    `json:"text"`
	Name     string    `json:"name"`
	URI      string    `json:"uri"`
	MIMEType string    `json:"mimeType"`
	Data     []byte    `json:"data"`
	Resource *resource `json:"resource"`
}

type resource struct {
	URI      string `json:"uri"`
	MIMEType string `json:"mimeType"`
	Text     string `json:"text"`
	Blob     []byte `json:"blob"`
}

// answerOf is for the few answers that only the SDK could read.
func answerOf(decoded *mcp.CallToolResult) (*answer, error) {
	wire, err := json.Marshal(decoded, loosejson.Options)
	if err != nil {
		return nil, err
	}
	var a answer
	return &a, json.Unmarshal(wire, &a, loosejson.Options)
}

func (a *answer) result() Result {
	result := Result{IsError: a.IsError}
	var texts []string
	var attached [][]byte
	attach := func(content mcp.Content, data []byte) {
		result.Media, result.bytes, attached = append(result.Media, content), result.bytes+len(data), append(attached, data)
	}
	for _, b := range a.Content {
		switch embedded := b.Resource; {
		case b.Type == "text":
			texts = append(texts, b.Text)
		case b.Type == "resource_link":
			texts = append(texts, strings.TrimSpace(b.Name+" "+b.URI))
		case b.Type == "image":
			attach(&mcp.ImageContent{Data: b.Data, MIMEType: b.MIMEType}, b.Data)
		case b.Type == "audio":
			attach(&mcp.AudioContent{Data: b.Data, MIMEType: b.MIMEType}, b.Data)
		case b.Type != "resource" || embedded == nil:
			texts = append(texts, fmt.Sprintf("(left out: content of the unknown type %.40q)", b.Type))
		case len(embedded.Blob) == 0:
			texts = append(texts, embedded.URI+"\n"+embedded.Text)
		default:
			attach(&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: embedded.URI, MIMEType: embedded.MIMEType, Blob: embedded.Blob}}, embedded.Blob)
		}
	}
	if result.Text = strings.Join(texts, "\n"); result.Text == "" && a.Structured.Kind() != 'n' {
		result.Text = structuredText(a.Structured, attached)
	}
	result.bytes += len(result.Text)
	return result
}

// structuredText spells structured content with the fewest escapes, so that masking finds its secrets.
// It leaves out copies of the attachments, whose base64 would fill the model's page.
func structuredText(structured jsontext.Value, attached [][]byte) string {
	copies := map[string]bool{}
	for _, data := range attached {
		copies[base64.StdEncoding.EncodeToString(data)] = len(data) > 0
	}
	return string(loosejson.MapStrings(structured, func(text string) string {
		if copies[text] {
			return "(attached)"
		}
		return text
	}))
}
