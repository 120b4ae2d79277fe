package secrets

import (
	"fmt"
	"strings"
	"testing"

	"codehands/router/state"
)

func TestValuesOutlastARunAndThoseInUseGoLast(t *testing.T) {
	dir := state.Dir(t.TempDir())
	run := func(envFiles ...string) *Masker {
		m, err := Open(dir, Key{})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		for _, text := range envFiles {
			m.Learn([]byte(text))
		}
		return m
	}
	const inUse, text = "A_KEY=in-use-8841\n", "in-use-8841 caf\xe9-left-8841 app:postgres@db postgres"
	want := run(inUse, "B_KEY=caf\xe9-left-8841\nDB=pg://app:postgres@db\n").MaskString(text)
	if got := run().MaskString(text); got != want || strings.Count(got, placeholderStart) != 3 {
		t.Errorf("got %q, want %q", got, want)
	}
	var many strings.Builder
	for i := range maxValues - 1 {
		fmt.Fprintf(&many, "KEY=filler-%06d\n", i)
	}
	run(inUse, many.String())
	if m := run(); !m.Holds([]byte("in-use-8841")) || m.Holds([]byte("caf\xe9-left-8841")) {
		t.Errorf("past the limit: %q", m.MaskString(text))
	}
}
