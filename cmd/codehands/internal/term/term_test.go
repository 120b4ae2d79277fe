//go:build !windows

package term

import (
	"strings"
	"testing"

	"github.com/creack/pty"
)

func TestColourAndWidthApplyOnlyToATerminal(t *testing.T) {
	controller, terminal, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	defer controller.Close()
	defer terminal.Close()
	_ = pty.Setsize(terminal, &pty.Winsize{Cols: 30, Rows: 10})
	t.Setenv("TERM", "xterm")
	t.Setenv("NO_COLOR", "")
	long := strings.Repeat("x", 40)
	if out := New(terminal); out.Red("a") != "\x1b[31ma\x1b[m" || out.Fit(long, 5) != long[:24]+"…" {
		t.Errorf("on a terminal: %q, %q", out.Red("a"), out.Fit(long, 5))
	}
	if out := New(new(strings.Builder)); out.Red("a") != "a" || out.Fit(long, 5) != long {
		t.Errorf("on a pipe: %q, %q", out.Red("a"), out.Fit(long, 5))
	}
	t.Setenv("NO_COLOR", "1")
	if got := New(terminal).Red("a"); got != "a" {
		t.Errorf("with NO_COLOR: %q", got)
	}
}

func TestTableAlignsByWhatIsSeen(t *testing.T) {
	var text strings.Builder
	New(&text).Table([][]string{{"語語", "a"}, {"\x1b[1mb\x1b[m", "c"}})
	if want := "語語  a\n\x1b[1mb\x1b[m     c\n"; text.String() != want {
		t.Errorf("table = %q", text.String())
	}
}

func TestAPipeGetsLongLinesButNotEndlessOnes(t *testing.T) {
	out, long := New(&strings.Builder{}), strings.Repeat("x", 400)
	if out.Fit(long, 0) != long || out.Fit(long+"x", 0) != long[1:]+"…" {
		t.Errorf("got %q and %q", out.Fit(long, 0), out.Fit(long+"x", 0))
	}
}
