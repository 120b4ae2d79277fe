// Package prompt puts approvals to the owner in a terminal and reads the answers.
package prompt

import (
	"fmt"
	"strings"

	"codehands/router/approval"
)

// The smallest screen that a question should fit on, or say that it does not.
const screenRows, screenColumns = 22, 80

// Question shows all that an approval covers. Every line of a request stands
// behind a bar, so that its text cannot pass for ours.
func Question(asked approval.Approval) string {
	var text strings.Builder
	for _, request := range asked.Requests {
		fmt.Fprintf(&text, "Approval %s: %s\n", asked.ID, request.Kind.Title())
		subject := approval.Fact{Lines: approval.Lines(request.Subject)}
		for _, fact := range append([]approval.Fact{subject}, request.Facts()...) {
			for _, line := range fact.Lines {
				fmt.Fprintf(&text, "  %9s │ %s\n", fact.Label, line)
				fact.Label = ""
			}
		}
	}
	if rows := strings.Count(text.String(), "\n") + text.Len()/screenColumns; rows > screenRows {
		fmt.Fprintf(&text, "  This is long: scroll up to the first \"Approval %s\" and read all of it.\n", asked.ID)
	}
	return text.String()
}

// Commands says how to answer from any shell.
func Commands(asked approval.Approval) string {
	if asked.IsConsent() {
		return "  If this is you, run `codehands approve CODE [--read-only]` with the code on the consent page. If not, ignore it.\n"
	}
	always := ""
	if asked.HasRule() {
		always = " [--always]"
	}
	return fmt.Sprintf("  Run `codehands approve %[1]s%[2]s` or `codehands deny %[1]s`, or open %[3]s\n", asked.ID, always, asked.URL)
}

// keys says how to answer in the terminal that shows the question.
func keys(asked approval.Approval) string {
	switch {
	case asked.IsConsent():
		return "  If this is you, type the code on the consent page (add \"read-only\" to limit it) and Enter. If not, ignore it.\n"
	case asked.HasRule():
		return "  Type y (once), a (always) or n, and Enter. Or open " + asked.URL + "\n"
	}
	return "  Type y (once) or n, and Enter. Or open " + asked.URL + "\n"
}

// Outcome says what an answer has done.
func Outcome(answered approval.Approval, answer approval.Answer) string {
	switch {
	case answer == approval.No:
		return "Denied.\n"
	case answer == approval.ReadOnly:
		return "Approved, read-only. The consent page goes on by itself.\n"
	case answered.IsConsent():
		return "Approved. The consent page goes on by itself.\n"
	case answer == approval.Always:
		return "Approved and saved to the config. Tell the AI to try again.\n"
	}
	return "Approved. Tell the AI to try again.\n"
}
