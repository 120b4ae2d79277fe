package toolkit

import (
	"bytes"
	"encoding/json/jsontext"
)

// maskStrings passes each string of a JSON object through mask, apart from the names of its members.
func maskStrings(object []byte, mask func(string) string) []byte {
	var masked bytes.Buffer
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true))
	encoder := jsontext.NewEncoder(&masked, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := decoder.ReadToken()
		if err != nil { // the end, as the object is our own
			return bytes.TrimSpace(masked.Bytes())
		}
		if within, length := decoder.StackIndex(decoder.StackDepth()); token.Kind() == '"' && (within != '{' || length%2 == 0) {
			token = jsontext.String(mask(token.String()))
		}
		_ = encoder.WriteToken(token) // the tokens are in the order that was valid
	}
}
