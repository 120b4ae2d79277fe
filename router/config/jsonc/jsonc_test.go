package jsonc

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestLayout(t *testing.T) {
	add := func(d *Document) error { return d.Append("/a", 9) }
	set := func(d *Document) error { return d.Set("", "b", []int{9}) }
	removeFirst := func(d *Document) error { return d.Remove("/a", 0) }
	for _, c := range []struct {
		before string
		edit   func(*Document) error
		after  string
	}{
		{`{"a": [1]}`, add, `{"a": [1, 9]}`},
		{"{\"a\": [\n   1 // one\n]}", add, "{\"a\": [\n   1, // one\n   9\n]}"},
		{"{\r\n\t\"a\": [\r\n\t\t// none\r\n\t],\r\n}", add, "{\r\n\t\"a\": [\r\n\t\t// none\r\n\t\t9\r\n\t],\r\n}"},
		{"{}", set, "{\n  \"b\": [\n    9\n  ]\n}"},
		{`{"b": /* why */ 1, "c": 2}`, set, `{"b": /* why */ [9], "c": 2}`},
		{`{"a": [1, 2]}`, removeFirst, `{"a": [2]}`},
		{"{\"a\": [\n  1, // one\n  2,\n]}", removeFirst, "{\"a\": [\n  // one\n  2,\n]}"},
		{"{\"a\": [\n  // one\n  1,\n  2,\n]}", removeFirst, "{\"a\": [\n  // one\n  2,\n]}"},
	} {
		document, err := Parse([]byte(c.before))
		if err == nil {
			err = c.edit(document)
		}
		if got := strings.TrimSpace(string(document.Bytes())); err != nil || got != c.after {
			t.Errorf("%q became %q, want %q (%v)", c.before, got, c.after, err)
		}
	}
}

func TestEditsKeepEveryCommentAndValue(t *testing.T) {
	_ = flag.Set("rapid.checks", "2000")
	rapid.Check(t, func(t *rapid.T) {
		comments := 0
		gap := func() (text string) {
			for _, piece := range rapid.SliceOfN(rapid.SampledFrom([]string{" ", "\n", "\r\n\t", "/*#*/", "//#\n"}), 0, 3).Draw(t, "gap") {
				text += piece
			}
			comments += strings.Count(text, "#")
			return text
		}
		want := rapid.SliceOfN(rapid.IntRange(0, 9), 0, 3).Draw(t, "items")
		text := "["
		for i, item := range want {
			text += fmt.Sprint(gap(), item, gap())
			if i < len(want)-1 || rapid.Bool().Draw(t, "comma") {
				text += ","
			}
		}
		text += gap() + "]"
		for range 3 {
			document, err := Parse([]byte(text))
			if err != nil {
				t.Fatalf("%q: %v", text, err)
			}
			var got []int
			if err := Decode(&document.Root, &got); err != nil || !slices.Equal(got, want) || strings.Count(text, "#") != comments {
				t.Fatalf("%q holds %v, want %v and %d comments (%v)", text, got, want, comments, err)
			}
			if index := rapid.IntRange(-1, len(want)-1).Draw(t, "remove"); index >= 0 {
				want, err = slices.Delete(want, index, index+1), document.Remove("", index)
			} else {
				want, err = append(want, 7), document.Append("", 7)
			}
			if err != nil {
				t.Fatal(err)
			}
			text = string(document.Bytes())
		}
	})
}
