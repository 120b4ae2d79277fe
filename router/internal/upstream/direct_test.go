package upstream

import (
	"encoding/json"
	"encoding/json/jsontext"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// takeDirect offers a line to a call that waits as request 1.
func takeDirect(t *testing.T, line string) (taken *answer) {
	var answers directAnswers
	id, _ := jsonrpc.MakeID(1.0)
	answers.sent(expectDirect(t.Context(), &taken), "tools/call", id)
	if empty := answers.take([]byte(line)); (empty == nil) != (taken == nil) {
		t.Errorf("the call got %v, and the SDK %v", taken, empty)
	}
	return taken
}

func TestOnlyTheCallsOwnWholeAnswerGoesPastTheSDK(t *testing.T) {
	const text = `{"type":"text","text":"a"}`
	for rest, want := range map[string]bool{
		`1,"result":{"content":[` + text + `,{"type":"image","data":"AQ=="}]}`: true,
		`1,"result":{"content":[],"structuredContent":{}}`:                     true,
		`2,"result":{"content":[` + text + `]}`:                                false,
		`1,"result":{"content":[` + text + `],"resultType":"input_required"}`:  false,
		`1,"error":{"code":1,"message":"no"}`:                                  false,
		`1,"method":"ping"`:                                                    false,
	} {
		if taken := takeDirect(t, `{"jsonrpc":"2.0","id":`+rest+`}`) != nil; taken != want {
			t.Errorf("taken is %v for %s", taken, rest)
		}
	}
}

func TestAnAnswerIsTakenOutOfItsResponse(t *testing.T) {
	const (
		full   = `{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a"}]}}`
		empty  = `{"jsonrpc":"2.0","id":1,"result":{"content":[]}}` + "\n"
		events = "text/event-stream; charset=utf-8"
		before = ": hello\r\n\r\ndata: {\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"ping\"}\r\n\r\nid: 7\r\n"
		nested = "data: {\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"structuredContent\":\nid: 7\ndata: " + full + "\ndata: }}\n\n"
	)
	for _, c := range []struct{ name, kind, sent, want string }{
		{"a body", "application/json", strings.ReplaceAll(full, ",", ",\n"), empty},
		{"an event after others", events, before + "data: " + full + "\r\n\r\n", before + "data:" + empty + "\r\n"},
		{"an unfinished last event", events, "data:" + full, "data:" + empty},
		{"a look-alike within an event", events, nested, nested},
	} {
		t.Run(c.name, func(t *testing.T) {
			web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				w.Header().Set("Content-Type", c.kind)
				_, _ = io.WriteString(w, c.sent)
			}))
			defer web.Close()
			var taken *answer
			call := strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`)
			request, _ := http.NewRequestWithContext(expectDirect(t.Context(), &taken), http.MethodPost, web.URL, call)
			response, err := (&directOverHTTP{next: web.Client().Transport}).RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			defer response.Body.Close()
			if got, err := io.ReadAll(response.Body); err != nil || string(got) != c.want {
				t.Errorf("the SDK gets %q, %v", got, err)
			}
			if (taken != nil) != (c.want != c.sent) || taken != nil && taken.result().Text != "a" {
				t.Errorf("the call gets %+v", taken)
			}
		})
	}
}

func FuzzDirectAnswerAgreesWithTheSDK(f *testing.F) {
	for _, result := range []string{
		`{"content":[{"type":"text","text":"a\n\u00e9\ud83d"},{"type":"text","text":""}],"isError":true}`,
		`{"content":[{"type":"image","data":"AQ==","mimeType":"image/png"},{"type":"resource","resource":{"uri":"a:b","blob":"Ag=="}}]}`,
		`{"content":[{"type":"resource_link","name":"n","uri":"a:b"},{"type":"audio","data":"AQ=="}]}`,
		`{"content":[]},"error":{"code":1,"message":"no"}`,
	} {
		f.Add(`{"jsonrpc":"2.0","id":1,"result":` + result + `}`)
	}
	f.Fuzz(func(t *testing.T, line string) {
		direct := takeDirect(t, line)
		message, _ := jsonrpc.DecodeMessage([]byte(line))
		response, isResponse := message.(*jsonrpc.Response)
		oneMeaning := jsontext.Value(line).IsValid(jsontext.AllowInvalidUTF8(true)) // no name is repeated
		var decoded mcp.CallToolResult
		if direct == nil || !isResponse || !oneMeaning || json.Unmarshal(response.Result, &decoded) != nil {
			return
		}
		viaSDK, err := answerOf(&decoded)
		if err != nil || response.Error != nil {
			t.Fatalf("it was taken, and the SDK says %v, %v", err, response.Error)
		}
		direct.Structured, viaSDK.Structured = nil, nil // the SDK sorts its names
		if diff := cmp.Diff(viaSDK.result(), direct.result(), cmpopts.IgnoreUnexported(Result{}), cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	})
}
