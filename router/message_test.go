package router

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestNestingLimit(t *testing.T) {
	nested := func(depth int) []byte {
		inner := depth - 2
		return []byte(`{"params":{"arguments":` + strings.Repeat("[", inner) + `"[[{{"` + strings.Repeat("]", inner) + `}}`)
	}
	if _, refusal := readMessage(nested(maxDepth)); refusal != nil {
		t.Errorf("at the limit: %v", refusal)
	}
	for _, depth := range []int{maxDepth + 1, 1_000_000} {
		if _, refusal := readMessage(nested(depth)); refusal == nil || !strings.Contains(refusal.Message, "levels deep") {
			t.Errorf("at depth %d: %v", depth, refusal)
		}
	}
}

func TestOnlyAToolsArgumentsMayBeLarge(t *testing.T) {
	for frame, allowed := range map[string]bool{
		`{"method":"tools/call","params":{"arguments":{"content":"%s"}}}`:  true,
		`{"method":"tools/call","params":{"_meta":{"threadId":"%s"}}}`:     false,
		`{"method":"prompts/get","params":{"arguments":{"content":"%s"}}}`: false,
		`[{"method":"%s"}]`: false,
	} {
		for padding, want := range map[int]bool{maxEnvelope - len(frame) + len("%s"): true, maxEnvelope: allowed} {
			if _, refusal := readMessage(fmt.Appendf(nil, frame, strings.Repeat("x", padding))); (refusal == nil) != want {
				t.Errorf("%s with %d bytes: %v", frame, padding, refusal)
			}
		}
	}
}

// What the router answers by itself must be what the SDK would take for the same call.
func FuzzPlainCallAgreesWithTheSDK(f *testing.F) {
	f.Add(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait","arguments":{"ms":1}}}`)
	f.Add(`{"method":"tools/call","params":{"name":"a","_meta":{"threadId":3}},"jsonrpc":"2.0","id":"x"}`)
	f.Add(`[{"id":`)
	f.Fuzz(func(t *testing.T, body string) {
		request, refusal := readMessage([]byte(body))
		if refusal != nil {
			if line := errorLine(request.ID, refusal); !json.Valid(line) {
				t.Errorf("refused with %q", line)
			}
			return
		}
		if !json.Valid([]byte(body)) {
			t.Fatal("malformed JSON was let through")
		}
		if !request.isPlainCall() {
			return
		}
		var line []byte
		sendResult(&request, &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: body}}}, nil, func(sent []byte) { line = append(line, sent...) })
		if !json.Valid(line) || strings.Count(string(line), "\n") != 1 {
			t.Errorf("answered with %q", line)
		}
		if decoded, err := jsonrpc.DecodeMessage([]byte(body)); err == nil {
			if call, ok := decoded.(*jsonrpc.Request); !ok || !call.IsCall() || call.Method != methodCall {
				t.Errorf("the SDK reads %+v", decoded)
			}
		}
	})
}
