package prompt

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"
	"golang.org/x/time/rate"

	"codehands/router/approval"
	"codehands/router/control"
)

// readingTime is how long a question that followed an unanswered one must have
// been on the screen before a bare "y" can be meant for it.
const readingTime = 3 * time.Second

// Attend shows each approval as it is asked, until ctx or the core ends. On a
// terminal it also takes answers. There prepare runs before the first is shown.
func Attend(ctx context.Context, core *control.Client, out io.Writer, prepare func() error) {
	advice := Commands
	var shown screen
	attended := term.IsTerminal(int(os.Stdin.Fd()))
	if attended {
		advice = keys
		go readLines(ctx, func(line string) { fmt.Fprint(out, shown.respond(ctx, core, line)) })
	}
	var first sync.Once
	strangers := rate.NewLimiter(rate.Every(time.Minute), 5) // anyone can ask for consent
	_ = control.FollowApprovals.Follow(ctx, core, control.None{}, func(asked approval.Approval) {
		if asked.IsConsent() && !strangers.Allow() {
			return
		}
		first.Do(func() {
			if !attended {
				return
			}
			if err := prepare(); err != nil {
				fmt.Fprintln(out, err)
			}
		})
		shown.add(asked)
		fmt.Fprint(out, "\n"+Question(asked)+advice(asked))
	})
}

// readLines reads the terminal, and waits out any time spent as a background job.
func readLines(ctx context.Context, receive func(string)) {
	keepRunningInBackground()
	for ctx.Err() == nil {
		lines := bufio.NewScanner(os.Stdin)
		for lines.Scan() {
			receive(lines.Text())
		}
		if !errors.Is(lines.Err(), syscall.EIO) {
			return
		}
		time.Sleep(time.Second)
	}
}

// screen is what the owner has been shown of calls that wait.
type screen struct {
	mu         sync.Mutex
	newest     string
	settlesAt  time.Time
	unanswered bool
}

func (s *screen) add(asked approval.Approval) {
	if asked.IsConsent() {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unanswered {
		s.settlesAt = time.Now().Add(readingTime)
	}
	s.newest, s.unanswered = asked.ID, true
}

// meant names the approval that an answer without an id is for, if there can be no doubt.
func (s *screen) meant(waiting []approval.Approval) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	calls := slices.DeleteFunc(waiting, approval.Approval.IsConsent)
	switch {
	case len(calls) == 0:
		return "", errors.New("no call is waiting for approval")
	case len(calls) > 1 || calls[0].ID != s.newest || time.Now().Before(s.settlesAt):
		return "", fmt.Errorf("more than one has been asked; add the id of the one you mean, as in \"y %s\"", calls[0].ID)
	}
	s.unanswered = false
	return s.newest, nil
}

func (s *screen) respond(ctx context.Context, core *control.Client, line string) string {
	if strings.TrimSpace(line) == "" {
		return ""
	}
	decided, err := parseAnswer(line)
	if err == nil && decided.IDOrCode == "" {
		var waiting []approval.Approval
		if waiting, err = control.Approvals.Call(ctx, core, control.None{}); err == nil {
			decided.IDOrCode, err = s.meant(waiting)
		}
	}
	var answered approval.Approval
	if err == nil {
		answered, err = control.Answer.Call(ctx, core, decided)
	}
	if err != nil {
		return fmt.Sprintf("Not answered: %v.\n", err)
	}
	return answered.ID + ": " + Outcome(answered, decided.Answer)
}

// parseAnswer reads an answer, an id or code, or both in either order.
func parseAnswer(line string) (control.Decision, error) {
	var answers []approval.Answer
	var names []string
	for word := range strings.FieldsSeq(strings.ToLower(line)) {
		switch word {
		case "y", "yes", "once":
			answers = append(answers, approval.Once)
		case "a", "always":
			answers = append(answers, approval.Always)
		case "n", "no":
			answers = append(answers, approval.No)
		case "read-only":
			answers = append(answers, approval.ReadOnly)
		default:
			names = append(names, word)
		}
	}
	if len(answers) > 1 || len(names) > 1 || len(answers)+len(names) == 0 {
		return control.Decision{}, errors.New("type y, a or n, with an id if several wait, or the code on a consent page")
	}
	return control.Decision{IDOrCode: strings.Join(names, ""), Answer: append(answers, approval.Once)[0]}, nil
}
