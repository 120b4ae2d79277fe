package loosejson

import (
	"strings"
	"testing"
)

func TestOnlyStringValuesAreMasked(t *testing.T) {
	const object = `{"a":["a",{"a":1e3}],"b":"<a\n>","c":true}`
	if got, want := string(MapStrings([]byte(object), strings.ToUpper)), `{"a":["A",{"a":1e3}],"b":"<A\n>","c":true}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
