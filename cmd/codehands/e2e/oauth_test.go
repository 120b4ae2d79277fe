package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"codehands/cmd/internal/harness"
	"codehands/router/approval"
	"codehands/router/auth"
)

// oauthSite is a running site with one file to read.
func oauthSite(t *testing.T, config harness.Args, args ...string) (*harness.Site, *harness.Server) {
	t.Helper()
	site := harness.New(t)
	site.Write("hello.txt", "hello from the owner")
	site.Configure(config)
	return site, site.Start(args...)
}

func oauthCanRead(t *testing.T, client *harness.Client) {
	t.Helper()
	if got := client.Must("fs_readFile", harness.Args{"path": "hello.txt"}).Text; !strings.Contains(got, "hello from the owner") {
		t.Fatalf("read %s", got)
	}
}

func oauthStatus(t *testing.T, site *harness.Site, token string, host string) int {
	t.Helper()
	header := harness.Headers(token)
	if host != "" {
		header.Set("Host", host)
	}
	return harness.Fetch(t, http.MethodPost, site.URL("/mcp"), header, `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`).Status
}

func oauthClients(t *testing.T, site *harness.Site) (clients []auth.Client) {
	t.Helper()
	if err := json.Unmarshal([]byte(site.MustRun("clients", "--json")), &clients); err != nil {
		t.Fatal(err)
	}
	return clients
}

func oauthScript(t *testing.T, name string, args ...string) *exec.Cmd {
	t.Helper()
	script := filepath.Join(harness.Root(t), "cmd", "codehands", "e2e", "testdata", "auth", name)
	return harness.Node(t, append([]string{script}, args...)...)
}

// oauthRun runs a client to its end as the owner would, consenting on each page
// whose address it prints. It returns the output and the number of consents.
func oauthRun(t *testing.T, site *harness.Site, client *exec.Cmd) (printed string, consents int) {
	t.Helper()
	input, _ := client.StdinPipe()
	output, _ := client.StdoutPipe()
	client.Stderr, client.Env = client.Stdout, slices.Concat(site.Env, []string{"BROWSER=true"})
	if err := client.Start(); err != nil {
		t.Fatal(err)
	}
	end := func() { _, _ = client.Process.Kill(), output.Close() }
	defer end()
	defer time.AfterFunc(3*time.Minute, end).Stop()
	consentPage := regexp.MustCompile(`http\S+/oauth/authorize\?\S+`)
	for lines := bufio.NewScanner(output); lines.Scan(); {
		printed += lines.Text() + "\n"
		if page := consentPage.FindString(lines.Text()); page != "" {
			consents++
			if callback := site.Consent(page); strings.HasPrefix(callback, "http://127.0.0.1:") {
				harness.Eventually(t, "the client takes its callback", func() bool { // it may print the address before it listens
					response, err := http.Get(callback)
					return err == nil && response.Body.Close() == nil
				})
			} else {
				_, _ = io.WriteString(input, callback+"\n")
			}
		}
	}
	if err := client.Wait(); err != nil {
		t.Fatalf("%s: %v\n%s", client, err, printed)
	}
	return printed, consents
}

func TestALoginOutlivesARestartUntilItIsRevoked(t *testing.T) {
	site, _ := oauthSite(t, nil)
	connector := site.Register("ChatGPT", "https://chatgpt.com/connector_platform_oauth_redirect")
	connector.Exchange(site.Consent(connector.ConsentURL))
	site.Kill()
	site.Start()
	oauthCanRead(t, connector.HTTP())
	connector.Refresh()
	oauthCanRead(t, connector.HTTP())

	site.MustRun("clients", "revoke", oauthClients(t, site)[0].ID)
	if status := oauthStatus(t, site, connector.AccessToken, ""); status != http.StatusUnauthorized || len(oauthClients(t, site)) != 0 {
		t.Errorf("after revoking: HTTP %d", status)
	}
	if refused := site.Run("clients", "revoke", "nobody"); refused.ExitCode == 0 || !strings.Contains(refused.Stderr, "codehands clients") {
		t.Errorf("revoking nobody: %+v", refused)
	}
}

func TestATunnelsHostIsServedAndAnUnknownOneIsNot(t *testing.T) {
	site, _ := oauthSite(t, harness.Args{"publicUrl": "https://box.example"})
	for host, want := range map[string]int{"box.example": http.StatusOK, "evil.example": http.StatusForbidden} {
		if status := oauthStatus(t, site, site.Token(), host); status != want {
			t.Errorf("Host %s: HTTP %d, want %d", host, status, want)
		}
	}
	// ChatGPT opens with an empty POST.
	probe := harness.Fetch(t, http.MethodPost, site.URL("/mcp"), http.Header{"Host": {"box.example"}}, "")
	if challenge := probe.Header.Get("WWW-Authenticate"); probe.Status != http.StatusUnauthorized || !strings.Contains(challenge, `"https://box.example/.well-known/`) {
		t.Errorf("HTTP %d with the challenge %q", probe.Status, challenge)
	}
}

func TestARotatedTokenStopsAtOnce(t *testing.T) {
	site, _ := oauthSite(t, nil)
	old := site.Token()
	oauthCanRead(t, site.HTTP())
	fresh := strings.TrimSpace(site.MustRun("token", "--rotate"))
	if was, is := oauthStatus(t, site, old, ""), oauthStatus(t, site, fresh, ""); was != http.StatusUnauthorized || is != http.StatusOK {
		t.Errorf("HTTP %d with the old token, %d with the new", was, is)
	}
}

func TestAReadOnlyConnectorChangesNothing(t *testing.T) {
	site, _ := oauthSite(t, nil)
	client := harness.NewHTTPClient(t, site.URL("/mcp"), harness.Headers(site.OAuthToken("--read-only")))
	oauthCanRead(t, client)
	for tool, args := range map[string]harness.Args{
		"fs_writeFile": {"path": "made", "content": "x"},
		"process_run":  {"command": "touch made"},
		"batch":        {"calls": []harness.Args{{"tool": "fs_createDirectory", "arguments": harness.Args{"path": "made"}}}},
	} {
		if result := client.Call(tool, args); !strings.Contains(result.Text, "READ_ONLY") || site.Exists("made") {
			t.Errorf("%s: %s", tool, result.Text)
		}
	}
}

func TestAHostileClientNameStaysTextInTheTerminal(t *testing.T) {
	site, server := oauthSite(t, nil)
	connector := site.Register("\x1b]0;owned\a\x1b[2J<b>Ch\u0430tGPT\u202e", "https://evil.example/cb")
	code, proceed := harness.OpenConsent(t, connector.ConsentURL)
	waiting := approvalsWaiting(t, site)
	if refused := site.Run("approve", waiting[0].ID); refused.ExitCode == 0 || !strings.Contains(refused.Stderr, "code") {
		t.Errorf("consent by id: %+v", refused)
	}
	harness.Eventually(t, "start shows the request", func() bool { return strings.Contains(server.Output(), "evil.example") })
	shown := site.MustRun("approvals") + server.Output()
	if strings.Contains(shown, code) {
		t.Error("the terminal gives the code away")
	}
	shown += site.MustRun("approve", code)
	connector.Exchange(proceed().Header.Get("Location"))
	oauthCanRead(t, connector.HTTP())
	shown += site.MustRun("clients") + site.MustRun("logs") + server.Output()
	if strings.ContainsAny(shown, "\x1b\a\u202e") || !strings.Contains(shown, "<b>Ch⟨U+0430⟩tGPT") {
		t.Errorf("shown as %q", shown)
	}
}

func TestConformanceAuthorizationScenarios(t *testing.T) {
	site, _ := oauthSite(t, nil)
	port := harness.FreePort(t)
	client := site.Register("Conformance", fmt.Sprintf("http://127.0.0.1:%d/callback", port))
	printed, _ := oauthRun(t, site, harness.Node(t, "node_modules/.bin/conformance", "authorization", "--output-dir", site.Home,
		"--url", site.URL(""), "--resource", site.URL("/mcp"), "--client-id", client.ID, "--port", fmt.Sprint(port)))
	for _, scenario := range []string{"authorization-server-metadata-endpoint", "authorization-code-grant"} {
		if !regexp.MustCompile(scenario + `: [1-9]\d* passed, 0 failed`).MatchString(printed) {
			t.Errorf("%s did not pass:\n%s", scenario, printed)
		}
	}
	if len(oauthClients(t, site)) != 1 {
		t.Error("the suite never obtained a token")
	}
}

func approvalsWaiting(t *testing.T, site *harness.Site) (waiting []approval.Approval) {
	t.Helper()
	if err := json.Unmarshal([]byte(site.MustRun("approvals", "--json")), &waiting); err != nil {
		t.Fatal(err)
	}
	return waiting
}
