package e2e

import (
	"bytes"
	"net/http"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// conformanceSuite returns a function that prepares one scenario against a new site.
func conformanceSuite(t *testing.T) func(version, scenario string) *exec.Cmd {
	t.Helper()
	site := harness.New(t)
	site.Start()
	// The suite cannot be given a token, so a proxy adds it and changes nothing else.
	proxy := proxyTo(t, site, http.Header{"Authorization": {"Bearer " + site.Token()}})
	return func(version, scenario string) *exec.Cmd {
		return harness.Node(t, "node_modules/.bin/conformance", "server", "--url", proxy.URL+"/mcp", "--spec-version", version, "--scenario", scenario)
	}
}

// These are the scenarios that need none of the suite's own tools, prompts or resources.
func TestConformanceScenarios(t *testing.T) {
	t.Parallel()
	suite := conformanceSuite(t)
	allPassed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`)
	for version, scenarios := range map[string][]string{
		"2025-11-25": {"server-initialize", "ping", "tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"},
		"2026-07-28": {"tools-list", "caching", "http-header-validation", "dns-rebinding-protection", "server-sse-multiple-streams"},
	} {
		for _, scenario := range scenarios {
			if output, err := suite(version, scenario).CombinedOutput(); err != nil || !allPassed.Match(output) {
				t.Errorf("%s in %s: %v\n%s", scenario, version, err, output)
			}
		}
	}
}

func TestConformanceStatelessChecks(t *testing.T) {
	t.Parallel()
	output, _ := conformanceSuite(t)("2026-07-28", "server-stateless").CombinedOutput()
	var failed []string
	for _, check := range regexp.MustCompile(`\[(sep-\S+) *\] \S*(?:FAILURE|WARNING)`).FindAllSubmatch(output, -1) {
		failed = append(failed, string(check[1]))
	}
	needFixtures := []string{"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}
	if !slices.Equal(failed, needFixtures) || !bytes.Contains(output, []byte("Passed: 26/28")) {
		t.Errorf("these failed: %v\n%s", failed, output)
	}
}

func TestInspectorFindsNothingInTheSchemas(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Configure(harness.Args{"structuredContent": true, "desktop": true, "mcpServers": harness.Args{"unused": harness.Args{"command": "true"}}})
	site.Start()
	for _, era := range []string{"legacy", "modern"} {
		inspector := harness.Node(t, "node_modules/.bin/mcp-inspector", "--cli", site.URL("/mcp"),
			"--protocol-era", era, "--method", "tools/list", "--strict", "--header", "Authorization: Bearer "+site.Token())
		var findings bytes.Buffer
		inspector.Env, inspector.Stderr = site.Env, &findings
		if list, err := inspector.Output(); err != nil || findings.Len() > 0 || !strings.Contains(string(list), `"outputSchema"`) {
			t.Errorf("%s: %v\n%s", era, err, &findings)
		}
	}
}
