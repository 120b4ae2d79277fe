package gate

import (
	"strings"
	"testing"

	"codehands/policy/fault"
)

func TestWindowsCommandLines(t *testing.T) {
	const npm = `C:\Program Files\nodejs\npm.cmd`
	for _, test := range []struct {
		argv []string
		tty  bool
		want fault.Code
	}{
		{[]string{npm, "run", "dev"}, true, ""},
		{[]string{npm, "run", "a&b"}, false, ""},
		{[]string{npm, "run", "a&b"}, true, fault.InvalidArgument},
		{[]string{npm, "run", "a b"}, true, fault.InvalidArgument},
		{[]string{strings.Repeat("x", maxWindowsLine)}, false, ""},
		{[]string{strings.Repeat("x", maxWindowsLine+1)}, false, fault.TooLarge},
	} {
		if err := checkWindowsLine(test.argv, test.tty); (err != nil || test.want != "") && !fault.Is(err, test.want) {
			t.Errorf("%.40q: got %v, want %q", test.argv, err, test.want)
		}
	}
}
