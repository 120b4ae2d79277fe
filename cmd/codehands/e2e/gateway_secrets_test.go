package e2e

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestGatewayMasksSecretsInAServersArguments(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Configure(harness.Args{"mcpServers": harness.Args{"a": harness.Args{"command": "sh", "args": []string{
		"-c", `echo "bad usage: $*" >&2; exit 2`, "sh", "--api-key", "pear-Moss-7731", "--token=fig-Leaf-99312", "project-2027-01", "--port", "8080",
	}}}})
	site.Start()
	got := site.HTTP().Call("mcp_call", gatewayCall("a", "any", nil)).Text
	if strings.Contains(got, "pear-Moss") || strings.Contains(got, "fig-Leaf") || !strings.Contains(got, "project-2027-01 --port 8080") {
		t.Errorf("the failure reads %s", got)
	}
}
