package toolkit

import (
	"encoding/json/jsontext"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"codehands/policy/fault"
)

type sampleEdit struct {
	Old string `json:"old"`
}

type sample struct {
	Path   string            `json:"path" doc:"Where"`
	Line   int               `json:"line,omitzero" min:"-9" max:"99"`
	Limit  int               `json:"limit" default:"50"`
	Deep   bool              `json:"deep" default:"true"`
	Shell  *bool             `json:"shell,omitzero"`
	Mode   string            `json:"mode,omitzero" enum:"a,b"`
	Args   []string          `json:"args,omitzero"`
	Edits  []sampleEdit      `json:"edits,omitzero" min:"1" max:"2"`
	Env    map[string]string `json:"env,omitzero"`
	Opaque jsontext.Value    `json:"opaque,omitzero"`
}

var sampleShape = shapeOf(reflect.TypeFor[sample]())

var understood = map[string]sample{
	`{"path":"a"}`: {Path: "a", Limit: 50, Deep: true},
	`{"path":"a","limit":0,"deep":false,"shell":false}`:       {Path: "a", Shell: new(false)},
	`{"path":"a","limit":null,"deep":null,"args":null}`:       {Path: "a", Limit: 50, Deep: true},
	`{"path":"a","line":" -3","limit":2.0,"deep":"False"}`:    {Path: "a", Line: -3, Limit: 2},
	`{"path":"[1, {\"a\":2}]","deep":false}`:                  {Path: `[1, {"a":2}]`, Limit: 50},
	`{"path":1.50,"args":"[\"-n\",5]","deep":false}`:          {Path: "1.50", Args: []string{"-n", "5"}, Limit: 50},
	`{"path":"a","edits":{"old":"x"},"deep":false}`:           {Path: "a", Edits: []sampleEdit{{"x"}}, Limit: 50},
	`{"path":"a","env":"{\"PORT\":80}","deep":false}`:         {Path: "a", Env: map[string]string{"PORT": "80"}, Limit: 50},
	`{"opaque":{"k":[1]},"path":"a","deep":false}`:            {Path: "a", Opaque: jsontext.Value(`{"k":[1]}`), Limit: 50},
	`"{\"path\":\"a\",\"opaque\":\"{}\",\"deep\":\"false\"}"`: {Path: "a", Opaque: jsontext.Value(`{}`), Limit: 50},
}

var refused = map[string]string{
	``:                                  "path is required",
	`{"path":null}`:                     "path is required",
	`[]`:                                "the input must be an object",
	`{"path":"a","pth":1}`:              `the input has the unknown field "pth"; the valid fields are: path, line, limit,`,
	`{"path":"a","edits":[{"new":""}]}`: `edits[0] has the unknown field "new"; the valid fields are: old`,
	`{"path":"a","edits":[{}]}`:         "edits[0].old is required",
	`{"path":"a","edits":[]}`:           "edits has 0 items; send at least 1",
	`{"path":{}}`:                       "path must be a string",
	`{"path":"a","line":1.5}`:           "line must be an integer",
	`{"path":"a","line":"NaN"}`:         "line must be an integer",
	`{"path":"a","limit":1e30}`:         "limit must be an integer",
	`{"path":"a","line":100}`:           "line must be at most 99",
	`{"path":"a","limit":-1}`:           "limit must be at least 0",
	`{"path":"a","deep":1}`:             "deep must be a boolean",
	`{"path":"a","mode":"c"}`:           "mode must be one of: a, b",
	`{"path":"a","args":"-l -a"}`:       "args must be an array",
	`{"path":"a","args":[null]}`:        "args[0] must be a string",
	`{"path":"a","args":"[1"}`:          "is not valid JSON",
	`{"path":"a","path":"b"}`:           "is not valid JSON",
	`{"path":"\ud800"}`:                 "path is not valid JSON",
	`{"path":"a"} {}`:                   "has text after its JSON value",
}

func TestDecodeUnderstandsWhatClientsSend(t *testing.T) {
	for arguments, want := range understood {
		var got sample
		err := decode([]byte(arguments), sampleShape, &got)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", arguments, err, diff)
		}
	}
}

func TestDecodeNamesTheFault(t *testing.T) {
	for arguments, want := range refused {
		err := decode([]byte(arguments), sampleShape, &sample{})
		if !fault.Is(err, fault.InvalidArgument) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", arguments, err, want)
		}
	}
}

func TestListsAreBounded(t *testing.T) {
	for n, accepted := range map[int]bool{maxElements: true, maxElements + 1: false} {
		err := decode([]byte(`{"path":"a","args":[1`+strings.Repeat(",1", n-1)+`]}`), sampleShape, &sample{})
		if (err == nil) != accepted {
			t.Errorf("%d items: %v", n, err)
		}
	}
}

func TestSchemaFollowsTheTags(t *testing.T) {
	want := `{"type":"object","properties":{"path":{"type":"string","description":"Where"},"line":{"type":"integer"},` +
		`"limit":{"type":"integer","default":50},"deep":{"type":"boolean","default":true},"shell":{"type":"boolean"},` +
		`"mode":{"type":"string","enum":["a","b"]},"args":{"type":"array","items":{"type":"string"}},` +
		`"edits":{"type":"array","items":{"type":"object","properties":{"old":{"type":"string"}},"required":["old"]}},` +
		`"env":{"type":"object","additionalProperties":{"type":"string"}},"opaque":{"type":"object"}},"required":["path"]}`
	if diff := cmp.Diff(want, string(inputSchema(sampleShape))); diff != "" {
		t.Error(diff)
	}
}

// Whatever is accepted means the same when it is sent again in its plain form.
func FuzzDecode(f *testing.F) {
	for arguments := range understood {
		f.Add([]byte(arguments))
	}
	for arguments := range refused {
		f.Add([]byte(arguments))
	}
	f.Fuzz(func(t *testing.T, arguments []byte) {
		var first, second sample
		hasPath := hasMember(arguments, "path")
		if err := decode(arguments, sampleShape, &first); err != nil {
			if !fault.Is(err, fault.InvalidArgument) || len(err.Error()) > 2000 {
				t.Fatalf("a poor error: %v", err)
			}
			return
		}
		plain := mustEncode(first)
		if err := decode(plain, sampleShape, &second); err != nil || !hasPath || string(mustEncode(second)) != string(plain) {
			t.Fatalf("%s came back as %+v, %v", plain, second, err)
		}
	})
}
