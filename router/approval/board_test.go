package approval_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"codehands/policy/fault"
	"codehands/router/approval"
)

type savedRules struct {
	saved []string
	err   error
}

func (s *savedRules) AllowHost(workspace, host string) error {
	s.saved = append(s.saved, workspace+" host "+host)
	return s.err
}

func (s *savedRules) AllowUnsandboxed(workspace, rule string) error {
	s.saved = append(s.saved, workspace+" command "+rule)
	return s.err
}

func newBoard() (*approval.Board, *savedRules) {
	rules := &savedRules{}
	return approval.NewBoard(rules, func() string { return "https://box.example" }), rules
}

func command(line string) approval.Request {
	return approval.Request{Kind: approval.Command, Workspace: "app", Cwd: "/app", Subject: line, Details: []string{"env A=1"}}
}

func connector(name string) approval.Request {
	return approval.Request{Kind: approval.Consent, Subject: name, Details: []string{"https://chat.example"}}
}

// asks requires that the board wants an answer, and returns the id to give it under.
func asks(t *testing.T, board *approval.Board, requests ...approval.Request) string {
	t.Helper()
	err := board.Require(requests...)
	if !fault.Is(err, fault.ApprovalRequired) {
		t.Fatalf("got %v, want APPROVAL_REQUIRED", err)
	}
	return fault.From(err).ApprovalID
}

func allows(t *testing.T, board *approval.Board, requests ...approval.Request) {
	t.Helper()
	if err := board.Require(requests...); err != nil {
		t.Fatal(err)
	}
}

func answer(t *testing.T, board *approval.Board, id string, answer approval.Answer) {
	t.Helper()
	if _, err := board.Answer(id, answer); err != nil {
		t.Fatal(err)
	}
}

func TestTheErrorSaysHowToApprove(t *testing.T) {
	board, _ := newBoard()
	asked := fault.From(board.Require(command("git push")))
	for _, want := range []string{asked.ApprovalURL, "codehands approve " + asked.ApprovalID, "allowUnsandboxed", "git push"} {
		if !strings.Contains(asked.Message, want) {
			t.Errorf("%q lacks %q", asked.Message, want)
		}
	}
	key, ours := strings.CutPrefix(asked.ApprovalURL, "https://box.example/approve/")
	if found, _ := board.ByKey(key); !ours || found.ID != asked.ApprovalID {
		t.Errorf("%s leads to %+v", asked.ApprovalURL, found)
	}
	if _, found := board.ByKey(asked.ApprovalID); found {
		t.Error("the short id opens the public page")
	}
	if again := asks(t, board, command("git push")); again != asked.ApprovalID {
		t.Error("repeating the call asked a second question")
	}
}

func TestAnApprovalIsUsedOnce(t *testing.T) {
	board, _ := newBoard()
	id := asks(t, board, command("git push"))
	answer(t, board, id, approval.Once)
	if _, err := board.Answer(id, approval.Once); err == nil {
		t.Error("one question took two answers")
	}
	if err := board.Check(command("git push")); err != nil {
		t.Fatal(err)
	}
	var allowed atomic.Int32
	var callers sync.WaitGroup
	for range 20 {
		callers.Go(func() {
			if board.Require(command("git push")) == nil {
				allowed.Add(1)
			}
		})
	}
	if callers.Wait(); allowed.Load() != 1 {
		t.Errorf("%d calls ran on one approval", allowed.Load())
	}
}

func TestAnApprovalCoversNoOtherRequest(t *testing.T) {
	board, _ := newBoard()
	answer(t, board, asks(t, board, command("git push")), approval.Once)
	for _, change := range []func(*approval.Request){
		func(r *approval.Request) { r.Subject += " " },
		func(r *approval.Request) { r.Kind = approval.Input },
		func(r *approval.Request) { r.Workspace = "other" },
		func(r *approval.Request) { r.Machine = "other" },
		func(r *approval.Request) { r.Cwd += "/sub" },
		func(r *approval.Request) { r.Details = []string{"env", "A=1"} },
		func(r *approval.Request) { r.Cwd, r.Subject = "/appgit", " push" },
	} {
		changed := command("git push")
		change(&changed)
		asks(t, board, changed)
	}
	allows(t, board, command("git push"))
}

func TestACallIsApprovedWholeOrNotAtAll(t *testing.T) {
	board, _ := newBoard()
	answer(t, board, asks(t, board, command("a")), approval.Once)
	id := asks(t, board, command("a"), command("a"), command("b"))
	if waiting := board.Waiting(); len(waiting) != 1 || len(waiting[0].Requests) != 2 {
		t.Fatalf("want one question about the second a and b, got %+v", waiting)
	}
	answer(t, board, id, approval.Once)
	allows(t, board, command("a"), command("a"), command("b"))
	asks(t, board, command("a"))
}

func TestEverythingExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board, _ := newBoard()
		host := approval.Request{Kind: approval.Host, Subject: "example.com"}
		answer(t, board, asks(t, board, host), approval.Once)
		answer(t, board, asks(t, board, command("unused")), approval.Once)
		answer(t, board, asks(t, board, command("denied")), approval.No)
		unanswered := asks(t, board, command("unanswered"))

		time.Sleep(approval.Lifetime - time.Second)
		allows(t, board, host, host)
		allows(t, board, host)
		if err := board.Require(command("denied")); !fault.Is(err, approval.Denied) {
			t.Errorf("got %v, want APPROVAL_DENIED", err)
		}

		time.Sleep(2 * time.Second)
		if _, err := board.Answer(unanswered, approval.Once); err == nil {
			t.Error("an expired question took an answer")
		}
		asks(t, board, host)
		asks(t, board, command("unused"))
		asks(t, board, command("denied"))
	})
}

func TestADenialCanBeTakenBack(t *testing.T) {
	board, _ := newBoard()
	id := asks(t, board, command("git push"))
	answer(t, board, id, approval.No)
	if err := board.Require(command("other"), command("git push")); !fault.Is(err, approval.Denied) || !strings.Contains(err.Error(), id) || len(board.Waiting()) != 0 {
		t.Fatalf("got %v, with %d waiting", err, len(board.Waiting()))
	}
	answer(t, board, id, approval.Once)
	allows(t, board, command("git push"))
}

func TestAlwaysSavesTheRules(t *testing.T) {
	board, rules := newBoard()
	if _, err := board.Answer(asks(t, board, command("a; b")), approval.Always); err == nil {
		t.Error("always was accepted with no rule to save")
	}
	push := command("git push origin")
	push.Rule = "git push origin"
	host := approval.Request{Kind: approval.Host, Workspace: "app", Subject: "example.com", Rule: "example.com"}
	id := asks(t, board, push, host)

	rules.err = errors.New("disk full")
	if _, err := board.Answer(id, approval.Always); !errors.Is(err, rules.err) || asks(t, board, push, host) != id {
		t.Fatalf("after a failed save (%v) the question must still wait", err)
	}
	*rules = savedRules{}
	answer(t, board, id, approval.Always)
	if want := []string{"app command git push origin", "app host example.com"}; !slices.Equal(rules.saved, want) {
		t.Errorf("saved %q, want %q", rules.saved, want)
	}
}

func TestApproveAll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		board, _ := newBoard()
		answer(t, board, asks(t, board, command("denied")), approval.No)
		asks(t, board, command("waiting"))
		ticket := board.AskConsent("", connector("ChatGPT"))
		if _, err := board.ApproveAll(approval.MaxBlanket + time.Second); err == nil {
			t.Error("a period past the limit was accepted")
		}
		if approved, err := board.ApproveAll(time.Minute); err != nil || len(approved) != 1 {
			t.Fatalf("approved %+v, %v", approved, err)
		}
		allows(t, board, command("waiting"), command("new"))
		if board.Require(command("denied")) == nil || board.TakeConsent(ticket.Key, connector("ChatGPT")) != "" {
			t.Error("--all covered a denied request or a consent")
		}
		time.Sleep(time.Minute)
		asks(t, board, command("late"))

		_, _ = board.ApproveAll(time.Hour)
		_, _ = board.DenyAll()
		asks(t, board, command("after deny --all"))
	})
}

func TestConsentNeedsTheBrowsersCode(t *testing.T) {
	board, _ := newBoard()
	strangers, owners := board.AskConsent("", connector("ChatGPT")), board.AskConsent("", connector("ChatGPT"))
	for _, waiting := range board.Waiting() {
		if _, err := board.Answer(waiting.ID, approval.Once); err == nil {
			t.Error("consent was given by id")
		}
		if listed := fmt.Sprintf("%+v", waiting); strings.Contains(listed, owners.Key) || strings.Contains(listed, owners.Code) {
			t.Errorf("the listing gives the ticket away: %s", listed)
		}
	}
	answer(t, board, strings.ToLower(owners.Code), approval.ReadOnly)
	if board.TakeConsent(strangers.Key, connector("ChatGPT")) != "" || board.TakeConsent(owners.Key, connector("Other")) != "" {
		t.Error("the answer went to another browser or client")
	}
	if board.TakeConsent(owners.Key, connector("ChatGPT")) != approval.ReadOnly || board.TakeConsent(owners.Key, connector("ChatGPT")) != "" {
		t.Error("the answer must be collected exactly once")
	}
}

func TestBoardLimits(t *testing.T) {
	board, _ := newBoard()
	if err := board.Require(command(strings.Repeat("x", 64<<10))); !fault.Is(err, fault.TooLarge) {
		t.Errorf("got %v, want TOO_LARGE", err)
	}
	oldest := asks(t, board, command("first"))
	for range 65 {
		board.AskConsent("", connector("stranger"))
	}
	if waiting := board.Waiting(); len(waiting) != 65 || waiting[0].ID != oldest {
		t.Fatalf("%d wait after a flood of consent; want the call and 64 more", len(waiting))
	}
	for i := range 64 {
		asks(t, board, command(fmt.Sprint(i)))
	}
	if waiting := board.Waiting(); len(waiting) != 128 || waiting[0].ID == oldest {
		t.Errorf("%d wait; want 128, without the oldest call", len(waiting))
	}
}

func TestLinesHideNothing(t *testing.T) {
	for text, want := range map[string][]string{
		"git push":                            {"git push"},
		"ls\x1b[2K\rgit push":                 {"ls⟨escape⟩[2K⟨return⟩git push"},
		"curl ex\u0430mple.com\u202e":         {"curl ex⟨U+0430⟩mple.com⟨U+202E⟩"},
		"a\n\n\nb":                            {"a⟨newline⟩⟨newline⟩⟨newline⟩", "b"},
		"a;" + strings.Repeat(" ", 900) + "b": {"a;⟨900 spaces⟩b"},
	} {
		if got := approval.Lines(text); !slices.Equal(got, want) {
			t.Errorf("Lines(%q) = %q, want %q", text, got, want)
		}
	}
}
