package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func transferURL(client *harness.Client, direction, path string) string {
	return client.Must("fs_transfer", harness.Args{"direction": direction, "path": path, "overwrite": true}).String("url")
}

type transferReply struct {
	status int
	header http.Header
	body   string
	err    error
}

func transferUse(t *testing.T, method, address, body string) transferReply {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, address, strings.NewReader(body))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	received, err := io.ReadAll(response.Body)
	return transferReply{response.StatusCode, response.Header, string(received), err}
}

func TestTransferWorksOnceAndOneWay(t *testing.T) {
	site := harness.New(t)
	const name, page = `-it's "é" [1].html`, "<script>alert(1)</script>\x00\xff"
	site.Write(name, page)
	site.Write("empty", "")
	site.Start()
	client := site.HTTP()

	down := transferURL(client, "download", name)
	for _, method := range []string{"PUT", "HEAD"} {
		if got := transferUse(t, method, down, ""); got.status != http.StatusMethodNotAllowed {
			t.Errorf("%s on a download: %+v", method, got)
		}
	}
	got := transferUse(t, "GET", down, "")
	if got.body != page || !strings.HasPrefix(got.header.Get("Content-Disposition"), "attachment") || got.header.Get("Content-Type") != "application/octet-stream" {
		t.Errorf("download: %+v", got)
	}
	if got := transferUse(t, "GET", down, ""); got.status != http.StatusNotFound {
		t.Errorf("a used ticket: %+v", got)
	}
	if got := transferUse(t, "GET", transferURL(client, "download", "empty"), ""); got.status != http.StatusOK || got.header.Get("Content-Disposition") == "" {
		t.Errorf("an empty file: %+v", got)
	}

	up := client.Must("fs_transfer", harness.Args{"direction": "upload", "path": "in/" + name})
	if got := transferUse(t, "GET", up.String("url"), ""); got.status != http.StatusMethodNotAllowed {
		t.Errorf("GET on an upload: %+v", got)
	}
	if site.Shell(up.String("curl")); site.Read("in/"+name) != page {
		t.Error("the curl command did not upload the file")
	}
	if client.Must("history_undo", harness.Args{}); site.Exists("in/" + name) {
		t.Error("the upload was not undone")
	}
	for code, args := range map[string]harness.Args{
		"ALREADY_EXISTS": {"direction": "upload", "path": name}, "OUTSIDE_WORKSPACE": {"direction": "upload", "path": "../x"},
		"NOT_FOUND": {"direction": "download", "path": "absent"}, "NOT_A_FILE": {"direction": "download", "path": "."},
	} {
		if got := client.Call("fs_transfer", args); got.Code() != code {
			t.Errorf("want %s, got %s", code, got.Text)
		}
	}
}

func TestTransferIsCheckedAgainWhenRedeemed(t *testing.T) {
	site := harness.New(t)
	site.Write("a", "old")
	site.Write("../outside", "private")
	site.Write("swapped", "")
	site.Start()
	client := site.HTTP()
	down, up, swapped := transferURL(client, "download", "a"), transferURL(client, "upload", "a"), transferURL(client, "download", "swapped")
	late := client.Must("fs_transfer", harness.Args{"direction": "upload", "path": "b"}).String("url")

	site.Shell("echo mine > b; ln -sf ../outside swapped")
	if got := transferUse(t, "PUT", late, "new"); got.status != http.StatusConflict || site.Read("b") != "mine\n" {
		t.Errorf("a file made since: %+v", got)
	}
	if got := transferUse(t, "GET", swapped, ""); got.status != http.StatusForbidden {
		t.Errorf("a link swapped in: %+v", got)
	}
	site.Configure(harness.Args{"workspaces": []any{harness.Args{"path": site.Workspace, "readOnly": true}}})
	if got := transferUse(t, "PUT", up, "new"); got.status != http.StatusForbidden || site.Read("a") != "old" {
		t.Errorf("a workspace made read-only: %+v", got)
	}
	site.Configure(harness.Args{"workspaces": []string{}})
	if got := transferUse(t, "GET", down, ""); got.status != http.StatusForbidden {
		t.Errorf("a removed workspace: %+v", got)
	}
}

func TestTransferCutShortLeavesTheOldFile(t *testing.T) {
	site := harness.New(t)
	site.Write("a", "old")
	server, client := site.Start(), site.HTTP()
	for length, status := range map[int]int{2_000_000: http.StatusInternalServerError, 1<<30 + 1: http.StatusRequestEntityTooLarge} {
		address, _ := url.Parse(transferURL(client, "upload", "a"))
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address.Host)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(conn, "PUT %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n\r\n%s", address.Path, address.Host, length, strings.Repeat("x", 1000))
		_ = conn.(*net.TCPConn).CloseWrite()
		line, _ := bufio.NewReader(conn).ReadString('\n')
		if conn.Close(); !strings.Contains(line, fmt.Sprint(status)) || site.Read("a") != "old" {
			t.Errorf("%d bytes promised: %q, and the file holds %.20q", length, line, site.Read("a"))
		}
	}
	peaksBelow(t, server, usualMegabytes)
}

func TestTransferOfSecretsNeedsApproval(t *testing.T) {
	site := harness.New(t)
	const secret = "plum-Tree-8841"
	site.Write(".env", "API_KEY="+secret+"\n")
	site.Write("later", "harmless")
	site.Write("deep.log", strings.Repeat("ordinary line\n", 1_300_000)+secret)
	site.Start()
	client := site.HTTP()
	approve := func(path string) {
		t.Helper()
		asked := client.Call("fs_transfer", harness.Args{"direction": "download", "path": path})
		if asked.Code() != "APPROVAL_REQUIRED" {
			t.Fatal(asked.Text)
		}
		site.MustRun("approve", asked.String("error.approvalId"))
		if got := transferUse(t, "GET", transferURL(client, "download", path), ""); got.body != site.Read(path) {
			t.Errorf("%s after approval: status %d, %v", path, got.status, got.err)
		}
	}
	approve(".env")

	later := transferURL(client, "download", "later")
	site.Write("later", secret)
	if got := transferUse(t, "GET", later, ""); got.status != http.StatusForbidden || strings.Contains(got.body, secret) {
		t.Errorf("a secret added after the ticket: %+v", got)
	}
	if got := transferUse(t, "GET", transferURL(client, "download", "deep.log"), ""); got.err == nil || strings.Contains(got.body, secret[:4]) {
		t.Errorf("a secret far into a file must break the download off; got %d bytes, %v", len(got.body), got.err)
	}
	approve("deep.log")
}

func TestTransferToAndFromAnotherMachine(t *testing.T) {
	site, remote := harness.New(t), harness.BehindPrefix(t)
	site.Attach(remote)
	site.Start()
	content := strings.Repeat("\x00\xffabc", 300_000)
	link := func(direction string) string {
		return site.HTTP().Must("fs_transfer", harness.Args{"workspace": "far", "direction": direction, "path": "blob"}).String("url")
	}
	if got := transferUse(t, "PUT", link("upload"), content); remote.Read("blob") != content {
		t.Errorf("upload: %+v", got)
	}
	if got := transferUse(t, "GET", link("download"), ""); got.body != content {
		t.Errorf("download: status %d, %d bytes", got.status, len(got.body))
	}
}

func TestTransferKeepsMemoryFlat(t *testing.T) {
	site := harness.New(t)
	site.Shell("head -c 60000000 /dev/urandom > ../blob")
	server, client := site.Start(), site.HTTP()
	site.Shell("curl -fsS -T ../blob " + transferURL(client, "upload", "blob"))
	site.Shell("curl -fsS -o ../copy " + transferURL(client, "download", "blob") + " && cmp ../blob ../copy")
	peaksBelow(t, server, 50)
}
