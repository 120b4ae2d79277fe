package harness

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

// Result is a tool's answer.
type Result struct {
	Text       string    `json:"-"` // of the first block: the JSON object
	Size       int       `json:"-"` // of the whole JSON-RPC message
	IsError    bool      `json:"isError"`
	Content    []Content `json:"content"`
	Structured any       `json:"structuredContent"`

	t T
}

// Content is one block of a result.
type Content struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data"`
}

// Decode reads the result's JSON object as a V.
func (r Result) Decode[V any]() V {
	r.t.Helper()
	var value V
	if err := json.Unmarshal([]byte(r.Text), &value); err != nil {
		r.t.Fatalf("%v in %s", err, r.Text)
	}
	return value
}

// Items reads the "results" of a tool that takes many items.
func (r Result) Items[V any]() []V {
	r.t.Helper()
	return r.Decode[struct{ Results []V }]().Results
}

// Item reads the only entry of "results".
func (r Result) Item[V any]() V {
	r.t.Helper()
	items := r.Items[V]()
	if len(items) != 1 {
		r.t.Fatalf("want one item in %s", r.Text)
	}
	return items[0]
}

// Get returns the value at a dotted path such as "results.0.error.code", or nil if there is none.
func (r Result) Get(path string) any {
	r.t.Helper()
	value := r.Decode[any]()
	for key := range strings.SplitSeq(path, ".") {
		switch parent := value.(type) {
		case map[string]any:
			value = parent[key]
		case []any:
			index, err := strconv.Atoi(key)
			if err != nil || index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}

func (r Result) field[V any](path string) V {
	r.t.Helper()
	value, ok := r.Get(path).(V)
	if !ok {
		r.t.Fatalf("no %T at %s in %s", value, path, r.Text)
	}
	return value
}

// String returns the string at path, which must be there.
func (r Result) String(path string) string {
	r.t.Helper()
	return r.field[string](path)
}

// Int returns the number at path, which must be there.
func (r Result) Int(path string) int {
	r.t.Helper()
	return int(r.field[float64](path))
}

// Bool reports whether the value at path is true.
func (r Result) Bool(path string) bool {
	r.t.Helper()
	return r.Get(path) == true
}

type outcome struct {
	Success *bool
	Error   struct{ Code string }
}

// outcomes are those of the call and of its items.
func (r Result) outcomes() []outcome {
	r.t.Helper()
	return append(r.Items[outcome](), r.Decode[outcome]())
}

// Failed reports whether the call or any of its items has success:false.
func (r Result) Failed() bool {
	r.t.Helper()
	return r.IsError || slices.ContainsFunc(r.outcomes(), func(o outcome) bool { return o.Success != nil && !*o.Success })
}

// Code returns the first error code of the call or its items, or "".
func (r Result) Code() string {
	r.t.Helper()
	for _, outcome := range r.outcomes() {
		if outcome.Error.Code != "" {
			return outcome.Error.Code
		}
	}
	return ""
}
