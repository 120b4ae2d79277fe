package approval

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"codehands/policy/fault"
)

const (
	longestPlainGap = 16 // more spaces than this could push text out of sight
	summaryLength   = 120
)

// Visible rewrites text as one line in which nothing can hide or pose as
// something else: all but printable ASCII is spelled out between ⟨ and ⟩. Those
// two are spelled out as well, so different texts never look the same.
func Visible(text string) string {
	var shown strings.Builder
	for text != "" {
		char, size := utf8.DecodeRuneInString(text)
		switch {
		case char == ' ':
			size = len(text) - len(strings.TrimLeft(text, " "))
			if size > longestPlainGap {
				fmt.Fprintf(&shown, "⟨%d spaces⟩", size)
			} else {
				shown.WriteString(text[:size])
			}
		case char > ' ' && char <= '~':
			shown.WriteRune(char)
		case char == '\n':
			shown.WriteString("⟨newline⟩")
		case char == '\t':
			shown.WriteString("⟨tab⟩")
		case char == utf8.RuneError && size == 1:
			fmt.Fprintf(&shown, "⟨byte %02X⟩", text[0])
		default:
			fmt.Fprintf(&shown, "⟨%U⟩", char)
		}
		text = text[size:]
	}
	return shown.String()
}

// VisibleLines is like Visible, with a break after each line that has text.
// Empty lines get none, so that they cannot scroll the rest away.
func VisibleLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" && len(lines) > 0 {
			lines[len(lines)-1] += Visible(line)
		} else {
			lines = append(lines, Visible(line))
		}
	}
	return lines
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
			facts = append(facts, Fact{label, VisibleLines(text)})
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
