package tools

import (
	"strings"
	"testing"

	"codehands/policy/fault"
	"codehands/router/internal/toolkit"
)

func TestAFormMayNotAskForASecret(t *testing.T) {
	for message, refused := range map[string]bool{
		"Enter the database password":       true,
		"What is your OPENAI_API_KEY?":      true,
		"Paste your GitHub token":           true,
		"Token":                             true,
		"Type the 2FA code":                 true,
		"Which branch should I use?":        false,
		"How many tokens may a prompt use?": false,
		"What is the secretary's name?":     false,
		"Should I pin this version?":        false,
	} {
		if err := (userInputInput{Message: message}).check(); fault.Is(err, secretRequested) != refused {
			t.Errorf("%q: %v", message, err)
		}
	}
}

func TestAFormsTextIsBounded(t *testing.T) {
	if err := (userInputInput{Message: strings.Repeat("x", toolkit.Window+1)}).check(); !fault.Is(err, fault.TooLarge) {
		t.Error(err)
	}
}
