package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestAChildTunnelsAddressIsPickedUp(t *testing.T) {
	for provider, standIn := range map[string]struct{ host, script string }{
		"cloudflared": {"two-words.trycloudflare.com", `echo '2027-01-02T10:00:02Z INF |  https://two-words.trycloudflare.com  |' >&2
			echo '2027-01-02T10:00:03Z INF Registered tunnel connection connIndex=0' >&2`},
		"ngrok": {"box.ngrok-free.app", `echo '{"lvl":"info","msg":"started tunnel","url":"https://box.ngrok-free.app"}'`},
	} {
		t.Run(provider, func(t *testing.T) {
			site := harness.New(t)
			program := filepath.Join(site.Home, "bin", provider)
			site.Write(program, "#!/bin/sh\nprintf $$ >\"$0.pid\"\n"+standIn.script+"\nexec sleep 600\n")
			tailnetCheck(t, os.Chmod(program, 0o755))
			site.Env = append(site.Env, "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))

			server := site.Start("--tunnel", provider)
			harness.Eventually(t, "start shows the address", func() bool { return strings.Contains(server.Output(), "https://"+standIn.host+"/mcp") })
			if status := oauthStatus(t, site, site.Token(), standIn.host); status != http.StatusOK {
				t.Errorf("a tunnelled call got HTTP %d", status)
			}
			if _, page := approvalsAsk(t, site.HTTP(), "true"); !strings.HasPrefix(page, "https://"+standIn.host+"/") {
				t.Errorf("a phone cannot open %s", page)
			}

			site.Kill()
			harness.Eventually(t, "the child dies with the router", func() bool {
				commandLine, _ := os.ReadFile("/proc/" + site.Read(program+".pid") + "/cmdline")
				return len(commandLine) == 0
			})
		})
	}
}

func TestATunnelThatIsNotUpIsExplained(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	program := filepath.Join(site.Home, "bin", "ngrok")
	site.Write(program, "#!/bin/sh\necho ERR_NGROK_4018\nexec sleep 600\n")
	tailnetCheck(t, os.Chmod(program, 0o755))
	site.Env = append(site.Env, "PATH="+filepath.Dir(program)+":"+os.Getenv("PATH"))
	server := site.Start("--tunnel", "ngrok")
	harness.Eventually(t, "start shows the remedy", func() bool { return strings.Contains(server.Output(), "add-authtoken") })
	setupWant(t, site.Run("connect", "claude"), 0, "not up yet", "add-authtoken")
}
