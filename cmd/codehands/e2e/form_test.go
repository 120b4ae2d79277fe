package e2e

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/cmd/internal/harness"
)

func TestAFormCarriesEachKindOfAnswer(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	server := site.Start()
	// The user answers what the message says: an action, and then a value.
	user := func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
		form, _ := json.Marshal(request.Params.RequestedSchema)
		for _, want := range []string{`"title":"Colour"`, `"description":"Any"`, `"required":["value"]`} {
			if !strings.Contains(string(form), want) {
				t.Errorf("the form %s lacks %s", form, want)
			}
		}
		if action, value, _ := strings.Cut(request.Params.Message, " "); action == "accept" {
			return &mcp.ElicitResult{Action: action, Content: harness.Args{"value": strings.ToUpper(value)}}, nil
		}
		return &mcp.ElicitResult{Action: request.Params.Message}, nil
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "forms"}, &mcp.ClientOptions{ElicitationHandler: user})
	session, err := client.Connect(t.Context(), &mcp.CommandTransport{Command: site.Command("stdio")}, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for message, want := range map[string]string{
		"accept turquoise": `{"action":"accept","value":"TURQUOISE","success":true}`,
		"decline":          `{"action":"decline","success":true}`,
		"cancel":           `{"action":"cancel","success":true}`,
		filler(60_001):     `"code":"TOO_LARGE"`,
		"Your password?":   `"code":"SECRET_REQUESTED"`,
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: "request_user_input", Arguments: harness.Args{"message": message, "label": "Colour", "placeholder": "Any"},
		})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(got, want) {
			t.Errorf("%.50s: got %s", message, got)
		}
	}
	long, err := session.CallTool(t.Context(), &mcp.CallToolParams{
		Name: "request_user_input", Arguments: harness.Args{"message": "accept " + strings.Repeat("a", 20_001), "label": "Colour", "placeholder": "Any"},
	})
	if err == nil && !long.IsError { // a client may hold the answer to the form's own limit
		t.Error("an answer past the limit was taken")
	}
	if log := site.MustRun("logs", "--json"); !strings.Contains(log, "request_user_input") || strings.Contains(log, "TURQUOISE") {
		t.Errorf("the log lacks the call or holds the answer: %s", log)
	}
	peaksBelow(t, server, usualMegabytes)
}
