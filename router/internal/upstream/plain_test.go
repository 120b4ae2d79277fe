package upstream

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// takePlain offers a line to a call that waits as request 1.
func takePlain(t *testing.T, line string) (Result, bool) {
	var results plainResults
	ctx, plain := expectPlain(t.Context())
	id, _ := jsonrpc.MakeID(1.0)
	results.sent(ctx, &jsonrpc.Request{ID: id, Method: "tools/call"})
	taken := results.take([]byte(line)) != nil
	return *plain, taken
}

func TestOnlyAWholeTextResultGoesPastTheSDK(t *testing.T) {
	const text = `{"type":"text","text":"a"}`
	for rest, want := range map[string]bool{
		`1,"result":{"content":[` + text + `,` + text + `],"structuredContent":{}}`: true,
		`2,"result":{"content":[` + text + `]}`:                                     false,
		`1,"result":{"content":[` + text + `,{"type":"image","data":""}]}`:          false,
		`1,"result":{"content":[` + text + `],"resultType":"input_required"}`:       false,
		`1,"result":{"content":[],"structuredContent":{}}`:                          false,
		`1,"error":{"code":1,"message":"no"}`:                                       false,
	} {
		if _, taken := takePlain(t, `{"jsonrpc":"2.0","id":`+rest+`}`); taken != want {
			t.Errorf("taken is %v for %s", taken, rest)
		}
	}
}

func FuzzPlainResultAgreesWithTheSDK(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"result":{"content":[{"type":"text","text":"a\n\u00e9"},{"type":"text","text":""}],"isError":true}}`)
	f.Fuzz(func(t *testing.T, line string) {
		plain, taken := takePlain(t, line)
		message, _ := jsonrpc.DecodeMessage([]byte(line))
		var answer mcp.CallToolResult
		if response, ok := message.(*jsonrpc.Response); taken && ok && json.Unmarshal(response.Result, &answer) == nil {
			if want := resultOf(&answer); response.Error != nil || plain.Text != want.Text || plain.IsError != want.IsError {
				t.Errorf("got %+v, and the SDK %+v, %v", plain, want, response.Error)
			}
		}
	})
}
