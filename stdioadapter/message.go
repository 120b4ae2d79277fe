package stdioadapter

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"regexp"
)

// head is as much of a JSON-RPC message as the relay needs to know.
type head struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
}

func (h head) isCall() bool { return h.Method != "" && len(h.ID) > 0 }

// readHead returns the zero head for a malformed line, which is the core's to refuse.
func readHead(line []byte) head {
	var h head
	if decode(line, &h) != nil {
		return head{}
	}
	_ = h.ID.Canonicalize() // so that it matches the core's spelling of it
	return h
}

// replyID returns the id that a line from the core answers, or "". It reads no further than it must.
func replyID(decoder *jsontext.Decoder, line []byte) string {
	decoder.Reset(bytes.NewBuffer(line))
	if _, err := decoder.ReadToken(); err != nil {
		return ""
	}
	var id jsontext.Value
	for {
		name, err := decoder.ReadValue()
		if err != nil || string(name) == `"method"` {
			return ""
		}
		if string(name) == `"result"` || string(name) == `"error"` { // the core writes the id first
			_ = id.Canonicalize()
			return string(id)
		}
		isID := string(name) == `"id"`
		if value, err := decoder.ReadValue(); err == nil && isID {
			id = value.Clone()
		}
	}
}

func params[P any](line []byte) P {
	var message struct {
		Params P `json:"params"`
	}
	_ = decode(line, &message)
	return message.Params
}

func decode(line []byte, into any) error {
	return json.Unmarshal(line, into, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// idAtEnds finds the id in what was kept of an over-long message, so that its sender is not left waiting.
func idAtEnds(ends []byte) string {
	const id = `"id"\s*:\s*(0|[1-9]\d*|"[ !#-\[\]-~]*")`
	found := regexp.MustCompile(`^[^{]*\{[^{]*?` + id + `|` + id + `[^{}]*\}\s*$`).FindSubmatch(ends)
	if found == nil {
		return "null"
	}
	return string(found[1]) + string(found[2])
}

func errorLine(id string, code int, text string) []byte {
	type failure struct {
		Code    int    `json:"code"`
		Message string `json:"message"`
	}
	line, _ := json.Marshal(struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Error   failure        `json:"error"`
	}{"2.0", jsontext.Value(id), failure{code, text}}, jsontext.AllowInvalidUTF8(true))
	return append(line, '\n')
}
