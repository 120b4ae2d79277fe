package patchhelper

import (
	"slices"
	"strings"
	"testing"

	"codehands/policy/fault"
)

func TestEdits(t *testing.T) {
	for _, c := range []struct {
		name, text, old, new, want string
		loose                      bool
	}{
		{"part of a line", "a = 1\nb = 2\n", "= 2", "= 3", "a = 1\nb = 3\n", false},
		{"text is literal", "a.*b $1\n", ".*b $1", "$0", "a$0\n", false},
		{"LF matches CRLF", "a\r\nb\r\nc", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc", false},
		{"CRLF matches LF", "a\nb\n", "a\r\nb", "b\r\na", "b\na\n", false},
		{"a match may start at a line's end", "a\r\nb\r\n", "\nb", "\nc", "a\r\nc\r\n", false},
		{"each line keeps its ending", "a\nb\r\nc\nd\r\n", "a\nb\nc\nd", "a\nB\nnew\nc\nd", "a\nB\r\nnew\r\nc\nd\r\n", false},
		{"a last line borrows an ending", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc", false},
		{"an empty file can be filled", "", "", "a\n", "a\n", false},
		{"a quoted byte order mark", "a\n", utf8Mark + "a", utf8Mark + "b", "b\n", false},
		{"spaces for a tab", "{\n\treturn 1\n}\n", "    return 1", "    return 2", "{\n\treturn 2\n}\n", true},
		{"new depths in tabs", "{\n\tif a {\n\t\tb\n\t}\n}\n", "  if a {\n    b\n  }\n", "  if a {\n    if c {\n      b\n    }\n  }\n",
			"{\n\tif a {\n\t\tif c {\n\t\t\tb\n\t\t}\n\t}\n}\n", true},
		{"a new depth from one line", "{\n\treturn 1\n}\n", "    return 1", "    if a {\n        return 1\n    }", "{\n\tif a {\n\t\treturn 1\n\t}\n}\n", true},
		{"tabs for spaces", "a:\n  b\n", "\tb", "\tb:\n\t\tc", "a:\n  b:\n    c\n", true},
		{"a block without its indentation", "def f():\n    if a:\n        b\n    c\n", "if a:\n    b\nc", "d\nif a:\n    b\nc",
			"def f():\n    d\n    if a:\n        b\n    c\n", true},
		{"deleting such a block", "{\n\tif a {\n\t}\n\tb\n}\n", "if a {\n}\n", "", "{\n\tb\n}\n", true},
		{"alignment is kept", "x    = 1 // one\n", "x = 1", "x = 2", "x    = 2 // one\n", true},
		{"trailing spaces are kept", "a  \r\nb\r\n", "a\nb", "a\nc", "a  \r\nc\r\n", true},
		{"a line grows", "\tf(a,  b\n", "f(a, b", "f(a, b c)", "\tf(a,  b c)\n", true},
		{"a no-break space", "8.00\u202fAM ok\n", "8.00 AM ok", "8.00 AM done", "8.00\u202fAM done\n", true},
		{"lines that end with CR", "a\rb\rc", "a\nb\r", "a\nx\r", "a\rx\rc", false},
		{"a final newline that the file lacks", "a\r\nb", "b\n", "c\nd\n", "a\r\nc\r\nd", true},
		{"deleting such a last line", "a\nb", "b\n", "", "a", true},
		{"a loose match above such a line", "\ta\nb", "  a\n", "  c\n", "\tc\nb", true},
		{"half a line ending", "a\r\nb\r\n", "a\r", "c\r", "c\r\nb\r\n", false},
	} {
		got, notes, err := ApplyEdits(c.text, []Edit{{OldText: c.old, NewText: c.new}})
		if err != nil || got != c.want || (len(notes) > 0) != c.loose {
			t.Errorf("%s: got %q, %v, %v; want %q", c.name, got, notes, err, c.want)
		}
	}
}

func TestEditErrorsSayWhatToSend(t *testing.T) {
	for _, c := range []struct {
		name, text, old, new string
		code                 fault.Code
		says                 string
	}{
		{"twice", "a\nb\na\n", "a", "", AmbiguousMatch, "lines 1, 3"},
		{"overlapping", "aaa", "aa", "", AmbiguousMatch, "lines 1, 1"},
		{"twice but for whitespace", "\tx y\n\t\tx y\n", "  x y", "", AmbiguousMatch, "a tab where you sent 2 spaces"},
		{"a longer word", "\treturn 10\n", "  return 1", "", NoMatch, "1|\treturn 10"},
		{"a typo", "one\nconst limit = 10\ntwo\n", "const limt = 10", "", NoMatch, "2|const limit = 10"},
		{"a stale line", "func a() {\n\tfirst()\n\tsecond(2)\n}\n", "func a() {\n\tfirst()\n\tsecond(1)\n}", "", NoMatch, `Line 3, column 9 has "2)" where you sent "1)"`},
		{"words matter more than indentation", "\tfirst()\n\tsecond(2)\n", "  first()\n  second(1)", "", NoMatch, "\nLine 2, column 9"},
		{"a missing blank line", "alpha()\n\nbeta()\n", "alpha()\nbeta()", "", NoMatch, "3|beta()"},
		{"a zero-width space", "user\u200bname = 1\n", "username = 1", "", NoMatch, "an invisible character (U+200B)"},
		{"curly quotes", "say \u201chello\u201d\n", `say "hello"`, "", NoMatch, "U+201C"},
		{"a decomposed accent", "the cafe\u0301 menu\n", "the caf\u00e9 menu", "", NoMatch, "U+00E9"},
		{"another encoding", "the caf\xe9 menu\n", "the caf\u00e9 menu", "", NoMatch, "the byte 0xE9"},
		{"an unclear depth", "a:\n    b:\n        c\n", "            c", "    d", NoMatch, "3|        c"},
		{"nothing alike", "abc\n", "xyz", "", NoMatch, "Nothing in it is similar"},
		{"nothing to find", "abc\n", "", "x", fault.InvalidArgument, "oldText is empty"},
	} {
		_, _, err := ApplyEdits(c.text, []Edit{{OldText: c.old, NewText: c.new}})
		if !fault.Is(err, c.code) || !strings.Contains(err.Error(), c.says) {
			t.Errorf("%s: got %v; want %s with %q", c.name, err, c.code, c.says)
		}
	}
}

func TestEditsBuildOnEachOther(t *testing.T) {
	got, _, err := ApplyEdits("a a\r\na\n", []Edit{{OldText: "a", NewText: "b\nc", ReplaceAll: true}, {OldText: "c b", NewText: "d"}})
	if want := "b\r\nd\r\nc\r\nb\nc\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestIndivisibleTextIsOnlyReplacedWhole(t *testing.T) {
	inBrackets := func(text string, offset int) bool {
		return strings.LastIndexByte(text[:offset], '[') > strings.LastIndexByte(text[:offset], ']')
	}
	got, _, err := ApplyEdits("key [key] [x]", []Edit{
		{OldText: "key", NewText: "id", ReplaceAll: true, Indivisible: inBrackets},
		{OldText: "[x]", NewText: "y", Indivisible: inBrackets},
	})
	if got != "id [key] y" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestEditLimits(t *testing.T) {
	same := Edit{OldText: "a", NewText: "a"}
	if _, _, err := ApplyEdits("a", slices.Repeat([]Edit{same}, maxEdits+1)); !fault.Is(err, fault.InvalidArgument) {
		t.Errorf("too many edits: %v", err)
	}
	growth := Edit{OldText: "a", NewText: strings.Repeat("b", maxResultBytes/1024+1), ReplaceAll: true}
	if _, _, err := ApplyEdits(strings.Repeat("a", 1024), []Edit{growth}); !fault.Is(err, fault.TooLarge) {
		t.Errorf("too large a result: %v", err)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("{\r\n\tif a {\n\t\tb  c\n\t}\n", "  if a {\n    b c", "x\n      y")
	f.Add("a \n\n\u00a0b", " \n b", "\n")
	f.Fuzz(func(t *testing.T, text, old, wanted string) {
		got, _, err := ApplyEdits(text, []Edit{{OldText: old, NewText: wanted}})
		if err != nil && fault.From(err).Code == fault.Failed {
			t.Fatalf("an error with no code: %v", err)
		}
		if err == nil && old == wanted && got != text {
			t.Fatalf("replacing text by itself gave %q", got)
		}
	})
}
