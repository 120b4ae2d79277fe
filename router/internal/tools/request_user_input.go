package tools

import (
	"context"
	"encoding/json"
	"regexp"
	"sync"
	"unicode/utf8"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
	"codehands/router/internal/toolkit"
)

const secretRequested fault.Code = "SECRET_REQUESTED"

// namesASecret matches the wording of a request for a credential. "Token" by
// itself is left out, since lexers and language models have those too.
var namesASecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|[^a-z])(` +
		`pass(word|wd|phrase|code)|secret|credential|otp|cvv|cvc|` +
		`(api|access|private|secret|ssh|signing|encryption)[ _-]?key|` +
		`(api|access|auth|bearer|refresh|session|oauth|github|gitlab|npm|your|the)[ _-]?token|` +
		`(2fa|mfa|one-time|verification|recovery|security) code|(seed|recovery) phrase|credit card|card number|your pin` +
		`)s?($|[^a-z])|^\s*(token|pin)\s*$`)
})

type userInputInput struct {
	Message      string `json:"message"`
	Label        string `json:"label" default:"Response"`
	Placeholder  string `json:"placeholder,omitzero"`
	DefaultValue string `json:"defaultValue,omitzero"`
	Required     bool   `json:"required" default:"true"`
	MinLength    int    `json:"minLength,omitzero"`
	MaxLength    int    `json:"maxLength" default:"20000" min:"1" max:"20000"`
}

type userInputOutput struct {
	Action string  `json:"action" doc:"accept, decline or cancel"`
	Value  *string `json:"value,omitzero"`
}

func requestUserInput() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "request_user_input",
		Title:       "Ask the user",
		Description: "Asks the user for text in a form. Not for passwords, keys or tokens.",
		Effect:      toolkit.Reads,
		NoWorkspace: true,
		Unbatchable: true,
		Listed:      func(audience toolkit.Audience) bool { return audience.Elicitation },
	}, func(_ context.Context, call *toolkit.Call, in userInputInput) (userInputOutput, error) {
		if err := in.check(); err != nil {
			return userInputOutput{}, err
		}
		answer := call.Ask(in.form())
		if answer == nil {
			return userInputOutput{}, nil
		}
		if answer.Action != "accept" {
			return userInputOutput{Action: answer.Action}, nil
		}
		value, _ := answer.Content["value"].(string)
		if length := utf8.RuneCountInString(value); length > in.MaxLength || length < in.MinLength && (in.Required || length > 0) {
			return userInputOutput{}, fault.New(fault.InvalidArgument, "the answer has %d characters, not %d to %d; ask again", length, in.MinLength, in.MaxLength)
		}
		return userInputOutput{Action: answer.Action, Value: &value}, nil
	})
}

func (in userInputInput) check() error {
	if in.MinLength > in.MaxLength {
		return fault.New(fault.InvalidArgument, "minLength is above maxLength; lower it")
	}
	for _, text := range []string{in.Message, in.Label, in.Placeholder} {
		if len(text) > toolkit.Window {
			return fault.New(fault.TooLarge, "a form's text is limited to %d bytes; shorten it", toolkit.Window)
		}
		if namesASecret().MatchString(text) {
			return fault.New(secretRequested, "a form may not ask for a secret; have the owner put it in the project's .env file or under env in the config, or reword a question that asks for none")
		}
	}
	return nil
}

func (in userInputInput) form() *mcp.ElicitParams {
	value := &jsonschema.Schema{Type: "string", Title: in.Label, Description: in.Placeholder, MinLength: &in.MinLength, MaxLength: &in.MaxLength}
	if in.DefaultValue != "" {
		value.Default, _ = json.Marshal(in.DefaultValue) // a string always encodes
	}
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{"value": value}}
	if in.Required {
		schema.Required = []string{"value"}
	}
	return &mcp.ElicitParams{Mode: "form", Message: in.Message, RequestedSchema: schema}
}
