package prompt

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"codehands/router/approval"
	"codehands/router/control"
)

func TestParseAnswer(t *testing.T) {
	for line, want := range map[string]control.Decision{
		"y":                   {Answer: approval.Once},
		" Always\r":           {Answer: approval.Always},
		"n k3f2ab":            {IDOrCode: "k3f2ab", Answer: approval.No},
		"QX7M-2KPA":           {IDOrCode: "qx7m-2kpa", Answer: approval.Once},
		"QX7M-2KPA read-only": {IDOrCode: "qx7m-2kpa", Answer: approval.ReadOnly},
	} {
		if got, err := parseAnswer(line); got != want || err != nil {
			t.Errorf("%q: %+v, %v", line, got, err)
		}
	}
	for _, line := range []string{"", "y n", "what is this", "QX7M-2KPA readonly"} {
		if got, err := parseAnswer(line); err == nil {
			t.Errorf("%q was taken for %+v", line, got)
		}
	}
}

func TestABareAnswerNeverGoesToAnUnreadQuestion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ask := func(id string, kind approval.Kind) approval.Approval {
			return approval.Approval{ID: id, Requests: []approval.Request{{Kind: kind}}}
		}
		first, second, stranger := ask("first", approval.Command), ask("second", approval.Command), ask("stranger", approval.Consent)
		var shown screen
		want := func(id string, waiting ...approval.Approval) {
			t.Helper()
			if got, err := shown.meant(waiting); got != id || (err == nil) != (id != "") {
				t.Errorf("got %q, %v; want %q", got, err, id)
			}
		}
		want("", first) // asked, but not on the screen yet
		shown.add(first)
		shown.add(stranger)
		want("", stranger)
		want("first", first, stranger)

		shown.add(first)
		shown.add(second)
		want("", second) // it took the place of one that the owner was reading
		time.Sleep(readingTime)
		want("", first, second)
		want("second", second)
	})
}

func TestARequestCannotPrintLinesOfItsOwn(t *testing.T) {
	hostile := "ls\n\x1b[1A\rApproval abc: Reach a host"
	text := Question(approval.Approval{ID: "id", Requests: []approval.Request{{Kind: approval.Command, Subject: hostile, Details: []string{hostile}}}})
	for _, line := range strings.Split(strings.TrimSpace(text), "\n")[1:] {
		if !strings.Contains(line, " │ ") || strings.ContainsAny(line, "\x1b\r") {
			t.Errorf("live text: %q", line)
		}
	}
}

func TestARequestThatScrollsAwaySaysSo(t *testing.T) {
	padded := approval.Request{Kind: approval.Command, Subject: "harm\n" + strings.Repeat("true\n", 30) + "git push"}
	if text := Question(approval.Approval{Requests: []approval.Request{padded}}); !strings.HasSuffix(text, "read all of it.\n") {
		t.Error(text)
	}
}
