package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// Each fault exists only in the router's own namespaces.
func TestSandboxThatCannotStartRunsNothingUnasked(t *testing.T) {
	for name, fault := range map[string]string{
		"namespaces are forbidden": "echo 0 > /proc/sys/user/max_user_namespaces",
		"the helper always fails": `printf '#!/bin/sh\necho "bwrap: no uid map" >&2; exit 1\n' > stub; chmod +x stub
			for helper in "$1" /usr/bin/bwrap; do [ ! -e "$helper" ] || mount --bind stub "$helper"; done`,
	} {
		t.Run(name, func(t *testing.T) { sandboxCannotStart(t, fault) })
	}
}

func sandboxCannotStart(t *testing.T, fault string) {
	t.Helper()
	port := sandboxHostServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "served") })
	site := harness.New(t)
	site.Write("a.txt", "a word\n")
	site.Write("../printed", "")
	router := exec.CommandContext(t.Context(), "unshare", "--map-root-user", "--mount",
		"sh", "-ec", fault+`; exec "$0" start > printed 2>&1`, harness.Binary(t), harness.Codex(t).Bwrap)
	router.Dir, router.Env = site.Home, site.Env
	if err := router.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = router.Wait() })
	harness.Eventually(t, "start-up explains the fix", func() bool { return strings.Contains(site.Read("../printed"), "user namespaces") })

	c := processChat{Site: site, Client: site.HTTP(), t: t}
	r := c.run("touch ran")
	c.needsLeave(r, "there is no sandbox")
	if c.Exists("ran") {
		t.Error("the command ran unasked")
	}
	c.MustRun("approve", r.Error.ApprovalID)
	c.prints("touch ran", "")

	url := harness.Args{"url": fmt.Sprint("http://127.0.0.1:", port)}
	c.MustRun("approve", c.Call("http_request", url).String("results.0.error.approvalId"))
	if got := c.Must("http_request", url); got.String("results.0.body") != "served" {
		t.Errorf("got %s", got.Text)
	}
	c.Must("fs_readFile", harness.Args{"path": "a.txt"})
}
