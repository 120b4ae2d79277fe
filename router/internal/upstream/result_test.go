package upstream

import (
	"encoding/json/v2"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestWhatTheModelGetsOfAnAnswer(t *testing.T) {
	const image = `{"type":"image","data":"AQID","mimeType":"image/png"}`
	for _, c := range []struct {
		name, sent, text string
		media            int
	}{
		{"text before structure", `{"content":[{"type":"text","text":"a"},` + image + `],"structuredContent":{"b":1}}`, "a", 1},
		{"structure, with exact numbers and no needless escapes", `{"structuredContent": {"a": "k\/\u0026", "n": 12345678901234567890}}`, `{"a":"k/&","n":12345678901234567890}`, 0},
		{"structure that repeats an image", `{"content":[` + image + `],"structuredContent":{"data":"AQID","width":3}}`, `{"data":"(attached)","width":3}`, 1},
		{"nothing", `{"content":[],"structuredContent":null}`, "", 0},
		{"a link and a text resource", `{"content":[{"type":"resource_link","name":"n","uri":"a:b"},{"type":"resource","resource":{"uri":"a:c","text":"t"}}]}`, "n a:b\na:c\nt", 0},
		{"a binary resource", `{"content":[{"type":"resource","resource":{"uri":"a:c","blob":"AQID"}}]}`, "", 1},
	} {
		var decoded mcp.CallToolResult
		if err := json.Unmarshal([]byte(c.sent), &decoded); err != nil {
			t.Fatal(err)
		}
		viaSDK, err := answerOf(&decoded)
		if err != nil {
			t.Fatal(err)
		}
		for way, a := range map[string]*answer{"direct": takeDirect(t, `{"jsonrpc":"2.0","id":1,"result":`+c.sent+`}`), "by the SDK": viaSDK} {
			if got := a.result(); got.Text != c.text || len(got.Media) != c.media {
				t.Errorf("%s, %s: got %q and %d attachments", c.name, way, got.Text, len(got.Media))
			}
		}
	}
}
