package e2e

import (
	"bytes"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// These are the scenarios that need none of the suite's own tools, prompts or resources.
func TestConformanceScenarios(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Start()
	// The suite cannot be given a token, so a proxy adds it and changes nothing else.
	token := site.Token()
	target, _ := url.Parse(site.URL(""))
	proxy := httptest.NewServer(&httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(target)
		request.Out.Host = request.In.Host
		request.Out.Header.Set("Authorization", "Bearer "+token)
	}})
	defer proxy.Close()

	allPassed := regexp.MustCompile(`Passed: [1-9]\d*/\d+, 0 failed`)
	for version, scenarios := range map[string][]string{
		"2025-11-25": {"server-initialize", "ping", "tools-list", "dns-rebinding-protection", "server-sse-multiple-streams"},
		"2026-07-28": {"tools-list", "caching", "http-header-validation", "dns-rebinding-protection", "server-sse-multiple-streams"},
	} {
		for _, scenario := range scenarios {
			suite := harness.Node(t, "node_modules/.bin/conformance", "server", "--url", proxy.URL+"/mcp", "--spec-version", version, "--scenario", scenario)
			if output, err := suite.CombinedOutput(); err != nil || !allPassed.Match(output) {
				t.Errorf("%s in %s: %v\n%s", scenario, version, err, output)
			}
		}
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
