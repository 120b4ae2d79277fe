package guard

import (
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// Typing is what has been typed into a running command so far. It is a value:
// keep the one that CheckTyped returns for the next write.
type Typing struct {
	shell   Checked
	pending string // the command that is not complete yet
}

// Typing returns the state of the command's input before anything is typed.
func (c Checked) Typing() Typing { return Typing{shell: c} }

// CheckTyped judges input for a running command, if that is a shell. A command
// that arrives in several writes is judged whole. After a refusal nothing of
// the input may be sent, and the state is as it was.
func (g *Guard) CheckTyped(before Typing, input string) (Typing, error) {
	if !before.shell.readsShell {
		return before, nil
	}
	if len(before.pending)+len(input) > maxCommandBytes {
		return before, errTooLong()
	}
	text := applyKeys(before.pending, input)
	trial := g.newTrial(before.shell.command)
	// The open last line is judged too, since the end of the input would run it.
	trial.script(text, before.shell.inputShell, callerInput)
	if strings.HasSuffix(before.pending, "\n") && !endsInHeredoc(before.pending) {
		// What looks unfinished may have gone to a program that the shell ran, not to the shell.
		leave := trial.subshell()
		trial.script(applyKeys("", input), before.shell.inputShell, callerInput)
		leave()
	}
	if trial.verdict != nil {
		return before, trial.verdict
	}
	after := Typing{before.shell, text}
	if strings.HasSuffix(text, "\n") && !awaitsMore(text, before.shell.inputShell) || strings.HasSuffix(input, "\x03") {
		after.pending, after.shell.command.Cwd = "", trial.cwd
	}
	return after, nil
}

func awaitsMore(text string, dialect Dialect) bool {
	if dialect != POSIX {
		return false
	}
	_, err := parsePOSIX(text)
	return syntax.IsIncomplete(err) || endsInHeredoc(text) || strings.HasSuffix(text, "\\\n")
}

// endsInHeredoc reports whether a here-document is still being typed.
func endsInHeredoc(text string) bool {
	if !strings.Contains(text, "<<") {
		return false
	}
	file, err := parsePOSIX(text)
	if err != nil {
		return false
	}
	for node := range syntax.Preorder(file) {
		if redirect, ok := node.(*syntax.Redirect); ok && (redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc) && !redirect.ClosePos.IsValid() {
			return true
		}
	}
	return false
}

// applyKeys edits typed text as a terminal would.
func applyKeys(pending, input string) string {
	const interrupt, eraseLine, backspace, del = 0x03, 0x15, 0x08, 0x7f
	text := []byte(pending)
	for _, key := range []byte(strings.ReplaceAll(input, "\r\n", "\n")) {
		switch key {
		case interrupt, eraseLine:
			for len(text) > 0 && text[len(text)-1] != '\n' {
				text = text[:len(text)-1]
			}
		case backspace, del:
			if last, size := utf8.DecodeLastRune(text); last != '\n' {
				text = text[:len(text)-size]
			}
		case '\r':
			text = append(text, '\n')
		default:
			text = append(text, key)
		}
	}
	return string(text)
}
