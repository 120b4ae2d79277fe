package approval

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"codehands/policy/fault"
	"codehands/router/inert"
)

const summaryLength = 120

var wideGap = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` {25,}`) })

// Lines prepares text for the owner to judge: nothing in it can hide, pose as
// something else, or scroll the rest out of sight with empty lines or a wide gap.
func Lines(text string) []string {
	var shown strings.Builder
	for line := range strings.Lines(text) {
		if shown.Len() > 0 && strings.TrimSpace(line) != "" {
			shown.WriteByte('\n')
		}
		shown.WriteString(inert.Exact(line))
	}
	counted := wideGap().ReplaceAllStringFunc(shown.String(), func(gap string) string { return fmt.Sprintf("⟨%d spaces⟩", len(gap)) })
	return strings.Split(counted, "\n")
}

// Fact is one labelled part of a request, safe to show.
type Fact struct {
	Label string
	Lines []string
}

// Facts is all that the owner must see of a request beside its subject.
func (r Request) Facts() []Fact {
	var facts []Fact
	add := func(label, text string) {
		if text != "" {
			facts = append(facts, Fact{label, Lines(text)})
		}
	}
	add("Workspace", r.Workspace)
	add("Machine", r.Machine)
	add("Folder", r.Cwd)
	label := "With"
	if r.Kind == Consent {
		label = "Access to"
	}
	for _, detail := range r.Details {
		add(label, detail)
	}
	if r.Rule != "" {
		add("Always", fmt.Sprintf("adds to %s: %s", r.Kind.ConfigKey(), r.Rule))
	}
	return facts
}

func summary(r Request) string {
	return fmt.Sprintf("%s: %.*s", strings.ToLower(r.Kind.Title()), summaryLength, r.Subject)
}

// requiredError tells a model how to get the owner's answer.
func requiredError(asked Approval) error {
	first := asked.Requests[0]
	what := summary(first)
	if others := len(asked.Requests) - 1; others > 0 {
		what += fmt.Sprintf(", and %d more", others)
	}
	message := fmt.Sprintf("this needs the owner's approval (%s). Ask them to open %s or run `codehands approve %s`, then repeat the same call",
		what, asked.URL, asked.ID)
	if first.Kind == Command || first.Kind == Host {
		message += fmt.Sprintf(". The config key %s allows such things for good", first.Kind.ConfigKey())
	}
	return &fault.Error{Code: fault.ApprovalRequired, Message: message, ApprovalID: asked.ID, ApprovalURL: asked.URL}
}

func deniedError(denied Approval, request Request) error {
	return fault.New(Denied, "the owner said no (%s). Find another way or ask what they want. Repeat it only if they change their mind at %s or with `codehands approve %s`",
		summary(request), denied.URL, denied.ID)
}
