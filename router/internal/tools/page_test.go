package tools

import "testing"

func TestPagesOfATextWithAByteOrderMarkJoinToTheWhole(t *testing.T) {
	const text = "abcdefghijklmnopqrstuvwxyz"
	var joined string
	for offset, more := 0, true; more; more = offset > 0 {
		page, next, err := textPage("\uFEFF"+text, offset, func(want int) int { return min(want, 10) })
		if err != nil {
			t.Fatal(err)
		}
		joined, offset = joined+page, next
	}
	if joined != text {
		t.Errorf("got %q", joined)
	}
}
