package approval

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// MaxBlanket is the longest time for which everything can be approved ahead.
const MaxBlanket = 24 * time.Hour

// Answer records the owner's decision on the question with that id. Consent is
// given by the code that the requesting browser shows, never by id: anyone can
// ask under the name "ChatGPT", but the owner sees only their own code.
func (b *Board) Answer(idOrCode string, answer Answer) (Approval, error) {
	b.lock()
	defer b.mu.Unlock()
	byCode := func(q *question) bool { return q.IsConsent() && q.code == plainCode(idOrCode) }
	asked := b.find(func(q *question) bool {
		return (q.answer == "" || !q.IsConsent()) && (strings.EqualFold(q.ID, idOrCode) || byCode(q))
	})
	switch {
	case asked == nil:
		return Approval{}, fmt.Errorf("nothing is waiting under %q: it was answered, has expired or is mistyped; see `codehands approvals`", idOrCode)
	case !slices.Contains([]Answer{Once, Always, ReadOnly, No}, answer):
		return Approval{}, fmt.Errorf("%q is not an answer; give once, always, read-only or no", answer)
	case !asked.IsConsent():
		return asked.Approval, b.settle(asked, answer)
	case answer != No && !byCode(asked):
		return Approval{}, errors.New("a client is approved by the code on its consent page, not by id; run `codehands approve CODE` with the code that your browser shows")
	}
	asked.answer = answer
	return asked.Approval, nil
}

func (b *Board) settle(asked *question, answer Answer) error {
	if answer == ReadOnly {
		return errors.New("read-only applies only to a client that is connecting; approve this once or always, or deny it")
	}
	if answer == Always {
		if err := b.saveRules(asked.Approval); err != nil {
			return err
		}
	}
	expires := time.Now().Add(Lifetime)
	if answer == No {
		asked.answer, asked.Expires = No, expires
		return nil
	}
	for _, request := range asked.Requests {
		mark := request.fingerprint()
		b.granted[mark] = append(b.granted[mark], expires)
	}
	b.remove(asked)
	return nil
}

func (b *Board) saveRules(asked Approval) error {
	if !asked.HasRule() {
		return errors.New("no rule is narrow enough to allow this for good; approve it once instead")
	}
	for _, request := range asked.Requests {
		if request.Rule == "" {
			continue
		}
		save := b.rules.AllowUnsandboxed
		if request.Kind == Host {
			save = b.rules.AllowHost
		}
		if err := save(request.Workspace, request.Rule); err != nil {
			return fmt.Errorf("the rule was not saved, and the request still waits: %w", err)
		}
	}
	return nil
}

// ApproveAll approves the waiting calls, and every call made within period. It
// returns the former. Consent is never included.
func (b *Board) ApproveAll(period time.Duration) ([]Approval, error) {
	if period < 0 || period > MaxBlanket {
		return nil, fmt.Errorf("everything can be approved ahead for 0 to %.0f hours; try --for 30m", MaxBlanket.Hours())
	}
	return b.settleAll(Once, period)
}

// DenyAll denies the waiting calls and ends the period set by ApproveAll.
func (b *Board) DenyAll() ([]Approval, error) { return b.settleAll(No, 0) }

func (b *Board) settleAll(answer Answer, blanket time.Duration) ([]Approval, error) {
	b.lock()
	defer b.mu.Unlock()
	b.blanketUntil = time.Now().Add(blanket)
	settled := []Approval{}
	for _, asked := range slices.Clone(b.questions) {
		if asked.IsConsent() || asked.answer == No {
			continue
		}
		if err := b.settle(asked, answer); err != nil {
			return settled, err
		}
		settled = append(settled, asked.Approval)
	}
	return settled, nil
}
