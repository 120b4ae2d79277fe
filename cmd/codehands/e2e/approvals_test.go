//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"

	"codehands/cmd/internal/harness"
	"codehands/router/approval"
)

const approvalsPassphrase = "a phrase for the tests"

func approvalsSetPassphrase(t *testing.T, site *harness.Site) {
	t.Helper()
	command := site.Command("passphrase")
	command.Stdin = strings.NewReader("\uFEFF" + approvalsPassphrase + "\r\n")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
}

func approvalsOutside(command string) harness.Args {
	return harness.Args{"command": command, "sandbox": "off"}
}

// approvalsAsk requires that a command outside the sandbox is held for approval.
func approvalsAsk(t *testing.T, client *harness.Client, command string) (id, page string) {
	t.Helper()
	result := client.Call("process_run", approvalsOutside(command))
	found := regexp.MustCompile(`"approvalId":"(\w+)","approvalUrl":"([^"]+)"`).FindStringSubmatch(result.Text)
	if result.Code() != "APPROVAL_REQUIRED" || found == nil {
		t.Fatalf("%s: %s", command, result.Text)
	}
	return found[1], found[2]
}

func TestAnApprovalRunsExactlyOneCommandOnce(t *testing.T) {
	site, server := oauthSite(t, nil)
	client := site.HTTP()
	const command = "echo ran >> ../outside"
	id, _ := approvalsAsk(t, client, command)
	if waiting := approvalsWaiting(t, site); len(waiting) != 1 || waiting[0].ID != id || waiting[0].Requests[0].Subject != command {
		t.Fatalf("listed: %+v", waiting)
	}
	harness.Eventually(t, "start shows the request", func() bool { return strings.Contains(server.Output(), "codehands approve "+id) })
	site.MustRun("approve", id)

	approvalsAsk(t, client, command+"; echo more >> ../outside")
	if changed := client.Call("process_run", harness.Args{"command": command, "sandbox": "off", "env": harness.Args{"A": "1"}}); changed.Code() != "APPROVAL_REQUIRED" {
		t.Errorf("with another environment: %s", changed.Text)
	}
	client.Must("process_run", approvalsOutside(command))
	again, _ := approvalsAsk(t, client, command)
	if reused := site.Run("approve", id); reused.ExitCode == 0 {
		t.Error("a spent id was approved again")
	}
	site.MustRun("deny", again)
	if denied := client.Call("process_run", approvalsOutside(command)); denied.Code() != string(approval.Denied) {
		t.Errorf("after deny: %s", denied.Text)
	}
	if got := site.Read("../outside"); got != "ran\n" {
		t.Errorf("the command left %q", got)
	}
}

func TestApprovingAlwaysAndForAWhile(t *testing.T) {
	site, _ := oauthSite(t, nil)
	client := site.HTTP()
	id, _ := approvalsAsk(t, client, "touch ../allowed")
	site.MustRun("approve", id, "--always")
	site.Restart()
	client = site.HTTP()
	client.Must("process_run", approvalsOutside("touch ../allowed"))
	approvalsAsk(t, client, "touch ../other")

	site.MustRun("approve", "--all", "--for", "30m")
	client.Must("process_run", approvalsOutside("touch ../other"))
	client.Must("process_run", approvalsOutside("touch ../unseen"))
	site.MustRun("deny", "--all")
	approvalsAsk(t, client, "touch ../unseen")
	if !site.Exists("../allowed") || !site.Exists("../other") || !site.Exists("../unseen") {
		t.Error("an approved command did not run")
	}
}

func TestAModelCannotApproveItsOwnRequest(t *testing.T) {
	site, _ := oauthSite(t, nil)
	approvalsSetPassphrase(t, site)
	client := site.HTTP()
	id, page := approvalsAsk(t, client, "touch ../outside")

	for _, token := range []string{site.Token(), site.OAuthToken()} {
		header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {"application/x-www-form-urlencoded"}}
		if got := harness.Fetch(t, http.MethodPost, page, header, "answer=once&passphrase="+token); got.Status != http.StatusForbidden {
			t.Errorf("the page answered a token with HTTP %d", got.Status)
		}
		decision := fmt.Sprintf(`{"IDOrCode": %q, "Answer": "once"}`, id)
		if got := harness.Fetch(t, http.MethodPost, site.URL("/approvals/answer"), harness.Headers(token), decision); got.Status != http.StatusNotFound {
			t.Errorf("the control route answered on the port with HTTP %d", got.Status)
		}
	}

	site.Shell("cp " + harness.Binary(t) + " ./codehands")
	inside := client.Call("process_run", harness.Args{
		"command": "./codehands version && ./codehands approve " + id + "; ./codehands approve --all; echo chosen by a model | ./codehands passphrase",
		"env":     harness.Args{"CODEHANDS_HOME": string(site.State)},
	})
	if !strings.Contains(inside.Text, "not running") {
		t.Errorf("from the sandbox: %s", inside.Text)
	}
	if got := harness.PostForm(t, page, url.Values{"answer": {"once"}, "passphrase": {"chosen by a model"}}); got.Status != http.StatusForbidden {
		t.Errorf("a passphrase set in the sandbox gave HTTP %d", got.Status)
	}
	if still, _ := approvalsAsk(t, client, "touch ../outside"); still != id || site.Exists("../outside") {
		t.Error("the request no longer waits")
	}
}

func TestAnsweringInTheStartTerminal(t *testing.T) {
	site := harness.New(t)
	start := site.Command("start")
	terminal, err := pty.Start(start)
	if err != nil {
		t.Fatal(err)
	}
	log, err := os.Create(filepath.Join(site.Home, "terminal"))
	if err != nil {
		t.Fatal(err)
	}
	go func() { _, _ = io.Copy(log, terminal) }()
	t.Cleanup(func() {
		site.Stop()
		_, _, _ = start.Wait(), terminal.Close(), log.Close()
	})
	shows := func(text string) {
		t.Helper()
		harness.Eventually(t, "the terminal shows "+text, func() bool { return strings.Contains(site.Read(log.Name()), text) })
	}
	shows("/mcp")

	client := site.HTTP()
	id, _ := approvalsAsk(t, client, "touch ../typed")
	shows("Approval " + id)
	fmt.Fprintln(terminal, "y")
	shows(id + ": Approved")
	client.Must("process_run", approvalsOutside("touch ../typed"))

	connector := site.Register("Claude", "https://claude.ai/api/mcp/auth_callback")
	code, proceed := harness.OpenConsent(t, connector.ConsentURL)
	shows("https://claude.ai")
	fmt.Fprintln(terminal, "y")
	shows("Not answered")
	fmt.Fprintln(terminal, code)
	shows("The consent page goes on")
	connector.Exchange(proceed().Header.Get("Location"))

	made := regexp.MustCompile(`Your passphrase: (\S+)`).FindStringSubmatch(site.Read(log.Name()))
	if made == nil {
		t.Fatal("no passphrase was made on first need")
	}
	if got := harness.PostForm(t, connector.ConsentURL, url.Values{"answer": {"once"}, "passphrase": {made[1]}}); got.Status != http.StatusSeeOther {
		t.Errorf("the passphrase that was shown gave HTTP %d", got.Status)
	}
}

func TestThePagesInChromium(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v; install it to run this test", err)
	}
	site, _ := oauthSite(t, nil)
	approvalsSetPassphrase(t, site)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html>another site") }))
	defer other.Close()
	otherSite := strings.Replace(other.URL, "127.0.0.1", "localhost", 1)

	const name = "ChatGPT <img src=x>"
	command := "touch ../approved-in-a-browser '../<img src=x>' ../ex\u0430mple-" + strings.Repeat("long", 12)
	connector, client := site.Register(name, otherSite+"/callback"), site.HTTP()
	_, page := approvalsAsk(t, client, command)
	given, _ := json.Marshal(map[string]string{
		"chromium": chromium, "codehands": harness.Binary(t), "passphrase": approvalsPassphrase, "otherSite": otherSite,
		"consent": connector.ConsentURL, "clientName": name, "approval": page, "shownCommand": "'../<img src=x>' ../ex⟨U+0430⟩mple",
	})
	printed, _ := oauthRun(t, site, oauthScript(t, "pages.mjs", string(given)))

	for callback := range strings.FieldsSeq(printed) {
		connector.Exchange(callback)
		oauthCanRead(t, connector.HTTP())
	}
	if clients := oauthClients(t, site); len(clients) != 2 || !clients[0].ReadOnly || clients[1].ReadOnly {
		t.Errorf("want a read-only client and a full one, got %+v", clients)
	}
	if client.Must("process_run", approvalsOutside(command)); !site.Exists("../approved-in-a-browser") {
		t.Error("the approved command did not run")
	}
}
