// Package loosejson handles JSON as other programs really send it.
package loosejson

import (
	"bytes"
	"encoding/json/jsontext"
	"encoding/json/v2"
)

// Options accept repeated names and odd text, such as half of an emoji where a sender cut a string.
var Options = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

// MapStrings passes each string of a valid value through change, apart from the names of members.
// The result has no spaces and the fewest escapes.
func MapStrings(value []byte, change func(string) string) []byte {
	var changed bytes.Buffer
	decoder, encoder := jsontext.NewDecoder(bytes.NewBuffer(value), Options), jsontext.NewEncoder(&changed, Options)
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end, as the value is valid
			return bytes.TrimSpace(changed.Bytes())
		}
		if within, length := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && (within != '{' || length%2 == 0) {
			token = jsontext.String(change(token.String()))
		}
		_ = encoder.WriteToken(token) // the tokens are in the order that was valid
	}
}
