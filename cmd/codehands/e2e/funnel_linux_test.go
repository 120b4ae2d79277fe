package e2e

import (
	"context"
	"debug/buildinfo"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"codehands/cmd/internal/harness"
)

func funnelAnswers(t *testing.T) bool {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
	defer cancel()
	request := tailnetMust(http.NewRequestWithContext(ctx, http.MethodGet, "https://"+tailnetName+"/health", nil))
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Logf("not reachable yet: %v", err)
	}
	return err == nil && response.Body.Close() == nil
}

func TestConnectorsThroughFunnel(t *testing.T) {
	if !tailnetIsolate(t) {
		return
	}
	const address = "https://" + tailnetName + "/mcp"
	control := tailnetStart(t)
	site := harness.New(t)
	site.Write("hello.txt", "hello from the owner")
	tailnetCertificate(t, site)

	server := site.Start("--tunnel", "tailscale")
	harness.Eventually(t, "start shows a login link that works", func() bool {
		return control.CompleteAuth(regexp.MustCompile(`http\S+/auth/\w+`).FindString(server.Output()))
	})
	// The relay learns of a restarted node a moment after the node is up.
	isPublic := func() bool { return strings.Contains(server.Output(), address) && funnelAnswers(t) }
	harness.Eventually(t, "start shows the public address", isPublic)

	login := filepath.Join(site.Home, "login.json")
	connect := func(wantConsents int) {
		t.Helper()
		printed, consents := oauthRun(t, site, oauthScript(t, "connector.mjs", address, login))
		if consents != wantConsents || !strings.Contains(printed, "hello from the owner") {
			t.Fatalf("%d consents, want %d:\n%s", consents, wantConsents, printed)
		}
	}
	connect(1)

	server = site.Restart("--tunnel", "tailscale")
	harness.Eventually(t, "the same address is back with no login", isPublic)
	connect(0)
	field := func(name string) string {
		return regexp.MustCompile(`"` + name + `":"(\w+)"`).FindStringSubmatch(site.Read(login))[1]
	}
	refreshToken := field("refresh_token")
	site.Write(login, strings.Replace(site.Read(login), field("access_token"), "expired", 1))
	if connect(0); field("refresh_token") == refreshToken {
		t.Error("the connector did not refresh")
	}

	site.Write(filepath.Join(site.Home, ".codex", "config.toml"),
		fmt.Sprintf("mcp_oauth_credentials_store = \"file\"\n[mcp_servers.codehands]\nurl = %q\n", address))
	// By default Codex names a published document, which is out of reach here.
	for i, flags := range [][]string{nil, {"--oauth-client-registration", "dcr"}} {
		oauthRun(t, site, exec.CommandContext(t.Context(), harness.Codex(t).Binary, append([]string{"mcp", "login", "codehands"}, flags...)...))
		if clients := oauthClients(t, site); len(clients) != 2+i || !strings.Contains(strings.ToLower(clients[1+i].Name), "codex") {
			t.Errorf("after codex mcp login %s: %+v", flags, clients)
		}
	}

	if got := harness.Fetch(t, http.MethodPost, address, nil, ""); got.Status != http.StatusUnauthorized {
		t.Errorf("a stranger got HTTP %d", got.Status)
	}
	client := harness.NewHTTPClient(t, address, harness.Headers(field("access_token")))
	for range 500 {
		oauthCanRead(t, client)
	}
	megabytes := server.Megabytes("VmRSS")
	t.Logf("RSS while serving Funnel: %.1f MB, of which %.1f MB are the program file's pages", megabytes, server.Megabytes("RssFile"))
	raceDetector := slices.Contains(tailnetMust(buildinfo.ReadFile(harness.Binary(t))).Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	if megabytes >= 45 && !raceDetector {
		t.Error("want under 45 MB")
	}
}
