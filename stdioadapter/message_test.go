package stdioadapter

import (
	"encoding/json"
	"encoding/json/jsontext"
	"testing"
)

func TestReplyIDMatchesTheCallsID(t *testing.T) {
	for _, test := range []struct{ call, reply string }{
		{`{"method":"ping","jsonrpc":"2.0","id":7}`, `{"jsonrpc":"2.0","id":7,"result":{"id":8}}`},
		{`{"id": "a\u003c","method":"ping"}`, `{"jsonrpc":"2.0","id":"a<","error":{}}`},
		{`{"id":1.0,"method":"ping"}`, `{"jsonrpc":"2.0","id":1,"result":{}}`},
	} {
		if call, reply := readHead([]byte(test.call)), replyID(new(jsontext.Decoder), []byte(test.reply)); !call.isCall() || string(call.ID) != reply {
			t.Errorf("%s has id %s, and its reply %s", test.call, call.ID, reply)
		}
	}
	if id := replyID(new(jsontext.Decoder), []byte(`{"jsonrpc":"2.0","id":7,"method":"elicitation/create"}`)); id != "" {
		t.Errorf("the core's own request was taken for the reply to %s", id)
	}
}

func TestIDAtEnds(t *testing.T) {
	for ends, want := range map[string]string{
		`{"jsonrpc":"2.0","id":3,"params":{"id":4,"text":"…"}}`:          "3",
		`{"params":{"id":4,"text":"…"},"jsonrpc":"2.0","id":"x"}` + "\n": `"x"`,
		`{"params":{"text":"…","id":4}}`:                                 "null",
	} {
		if got := idAtEnds([]byte(ends)); got != want {
			t.Errorf("%s: got %s, want %s", ends, got, want)
		}
	}
}

func FuzzAnyLineCanBeAnswered(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":"a","method":"ping"}`))
	f.Add([]byte(`{"id":007,"result"`))
	f.Fuzz(func(t *testing.T, line []byte) {
		replyID(new(jsontext.Decoder), line)
		ids := []string{idAtEnds(line)}
		if message := readHead(line); message.isCall() {
			ids = append(ids, string(message.ID))
		}
		for _, id := range ids {
			if answer := errorLine(id, internalError, "failed"); !json.Valid(answer) {
				t.Errorf("id %q gives %q", id, answer)
			}
		}
	})
}
