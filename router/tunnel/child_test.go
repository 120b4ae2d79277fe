//go:build unix

package tunnel

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"codehands/router/config"
)

// The stand-ins print what the real programs are documented to print.
const (
	quickTunnel = `cat >&2 <<LOG
2027-01-02T10:00:00Z INF Thank you for trying Cloudflare Tunnel. See https://www.cloudflare.com/website-terms/
2027-01-02T10:00:00Z INF Requesting new quick Tunnel on trycloudflare.com...
2027-01-02T10:00:02Z INF +--------------------------------------------------------------------------------------------+
2027-01-02T10:00:02Z INF |  Your quick Tunnel has been created! Visit it at (it may take some time to be reachable):  |
2027-01-02T10:00:02Z INF |  https://run-$$.trycloudflare.com                                                          |
2027-01-02T10:00:02Z INF +--------------------------------------------------------------------------------------------+
LOG
` + registered
	registered = `echo '2027-01-02T10:00:03Z INF Registered tunnel connection connIndex=0 location=ams01 protocol=quic' >&2
echo '2027-01-02T10:00:04Z ERR Request failed error="context canceled" connIndex=0' >&2
exec sleep 600`
	ngrokTunnel = `[ -z "$http_proxy$HTTPS_PROXY" ] || { echo 'ERROR:  ERR_NGROK_9009' >&2; exit 1; }
echo '{"addr":"127.0.0.1:4040","lvl":"info","msg":"starting web service","obj":"web"}'
echo '{"addr":"http://127.0.0.1:3100","lvl":"info","msg":"started tunnel","name":"command_line","obj":"tunnels","url":"https://box.ngrok-free.app"}'
exec sleep 600`
)

type standIn struct {
	*Tunnel
	t        *testing.T
	program  string
	statuses chan Status
}

func startStandIn(t *testing.T, settings config.Tunnel, script string) standIn {
	folder := t.TempDir()
	s := standIn{t: t, program: filepath.Join(folder, settings.Provider), statuses: make(chan Status, 100)}
	err := os.WriteFile(s.program, []byte("#!/bin/sh\necho $$ >\"$0.pid\"; echo \"$*\" >\"$0.args\"\n"+script+"\n"), 0o700)
	if err != nil {
		t.Fatal(err)
	}
	env := []string{"PATH=" + folder + ":" + os.Getenv("PATH"), "http_proxy=http://proxy.example", "HTTPS_PROXY=http://proxy.example"}
	s.Tunnel, err = Start(Options{Settings: settings, Env: env, LocalURL: "http://127.0.0.1:3100", Changed: func(status Status) { s.statuses <- status }})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

func (s standIn) next() Status {
	select {
	case status := <-s.statuses:
		return status
	case <-time.After(time.Minute):
		s.t.Fatal("the status never changed")
		return Status{}
	}
}

func (s standIn) recorded(what string) string {
	text, _ := os.ReadFile(s.program + "." + what)
	return strings.TrimSpace(string(text))
}

func (s standIn) signal(signal syscall.Signal) error {
	pid, err := strconv.Atoi(s.recorded("pid"))
	if err != nil {
		s.t.Fatal(err)
	}
	return syscall.Kill(pid, signal)
}

func TestAChildIsRestartedAndEndedWithTheTunnel(t *testing.T) {
	s := startStandIn(t, config.Tunnel{Provider: "cloudflared"}, quickTunnel)
	wantUp := func() {
		t.Helper()
		if got := s.next(); got != (Status{Provider: "cloudflared", URL: "https://run-" + s.recorded("pid") + ".trycloudflare.com"}) {
			t.Fatalf("got %+v", got)
		}
	}
	wantUp()
	if err := s.signal(syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	if down := s.next(); !down.Failed || down.URL != "" || !strings.Contains(down.Message, "restarted") {
		t.Fatalf("got %+v", down)
	}
	wantUp()
	s.Close()
	if err := s.signal(0); !errors.Is(err, syscall.ESRCH) {
		t.Errorf("the child outlived the tunnel: %v", err)
	}
}

func TestAddressesAndArguments(t *testing.T) {
	for _, c := range []struct {
		settings          config.Tunnel
		script, url, args string
	}{
		{
			config.Tunnel{Provider: "cloudflared", Hostname: "box.example.com", Args: []string{"run", "box"}}, registered,
			"https://box.example.com", "tunnel --no-autoupdate --url http://127.0.0.1:3100 run box",
		},
		{
			config.Tunnel{Provider: "ngrok", Hostname: "box.ngrok-free.app"}, ngrokTunnel,
			"https://box.ngrok-free.app", "http http://127.0.0.1:3100 --log=stdout --log-format=json --inspect=false --url=https://box.ngrok-free.app",
		},
	} {
		s := startStandIn(t, c.settings, c.script)
		if got := s.next(); got.URL != c.url || s.recorded("args") != c.args {
			t.Errorf("%s %s: %+v", c.settings.Provider, s.recorded("args"), got)
		}
	}
}

func TestFailuresAreExplained(t *testing.T) {
	for _, c := range []struct{ provider, script, want string }{
		{"ngrok", `printf '%s\n' '{"err":"authentication failed\r\n\r\nERR_NGROK_4018\r\n","lvl":"eror","msg":"failed to reconnect session"}'; exit 1`, "add-authtoken"},
		{"ngrok", `echo '{"err":"the endpoint is already online ERR_NGROK_334","lvl":"crit","msg":"command failed"}'; exit 1`, "already online"},
		{"cloudflared", `printf '\033[31mfailed to request quick Tunnel: Post "https://api.trycloudflare.com/tunnel": no such host\n' >&2; exit 1`, ": failed to request"},
		{"cloudflared", registered, "tunnel.hostname"},
		{"cloudflared", `head -c 1000000 /dev/zero; exit 3`, "exit status 3"},
	} {
		s := startStandIn(t, config.Tunnel{Provider: c.provider}, c.script)
		if got := s.next(); !got.Failed || got.URL != "" || !strings.Contains(got.Message, c.want) {
			t.Errorf("want a failure with %q, got %+v", c.want, got)
		}
		s.Close()
	}
}

func TestWhatNoRetryMendsFailsAtOnce(t *testing.T) {
	for want, settings := range map[string]config.Tunnel{
		"ngrok.com/download": {Provider: "ngrok"},
		"set publicUrl":      {Provider: "other"},
		"tunnel.args":        {Provider: "tailscale", Args: []string{"-v"}},
	} {
		if _, err := Start(Options{Settings: settings, Env: []string{"PATH=" + t.TempDir()}}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: %v", settings, err)
		}
	}
}

func FuzzLogLines(f *testing.F) {
	for line := range strings.Lines(quickTunnel + ngrokTunnel) {
		f.Add(strings.TrimSuffix(strings.TrimPrefix(line, "echo '"), "'\n"))
	}
	f.Fuzz(func(t *testing.T, line string) {
		for _, said := range []news{readCloudflared(line), readNgrok(line)} {
			if said.url != "" && !strings.HasPrefix(said.url, "https://") {
				t.Errorf("%q gave the address %q", line, said.url)
			}
		}
	})
}
