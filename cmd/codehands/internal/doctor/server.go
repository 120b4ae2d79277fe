package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"codehands/router"
	"codehands/router/auth"
	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/state"
)

const patience = 10 * time.Second

func checkServer(ctx context.Context, dir state.Dir, store *config.Store) []Finding {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	settings := store.Current()
	core, err := control.Dial(ctx, dir)
	if errors.Is(err, control.ErrNotRunning) {
		return append([]Finding{{"server", Warning, "not running; `codehands start` runs it, and so does a local client"}}, checkCouldServe(ctx, settings)...)
	}
	var status control.Status
	if err == nil {
		status, err = control.GetStatus.Call(ctx, core, control.None{})
	}
	if err != nil {
		return []Finding{{"server", Fault, fmt.Sprintf("it does not answer (%v); restart it", err)}}
	}

	findings := []Finding{{"server", OK, fmt.Sprintf("running as process %d since %s", status.PID, when(status.Started))}}
	toldElsewhere := append(store.Warnings(), router.UnknownTools(settings)...)
	for _, problem := range status.Problems {
		if status.Tunnel != "" && strings.HasPrefix(problem, status.Tunnel+":") {
			findings = append(findings, Finding{"tunnel", Fault, problem})
		} else if !slices.Contains(toldElsewhere, problem) {
			findings = append(findings, Finding{"server", Warning, problem})
		}
	}
	if status.URL == "" {
		return append(findings, checkCouldServe(ctx, settings)...)
	}
	findings = append(findings, judge("port", listTools(ctx, dir, status.URL), status.URL+" accepts your token"))
	if status.PublicURL != "" {
		findings = append(findings, judge("public URL", reachFromOutside(ctx, status.PublicURL), status.PublicURL+" reaches CodeHands and asks for a login"))
	}
	return findings
}

// checkCouldServe checks what `codehands start` will need.
func checkCouldServe(ctx context.Context, settings *config.Config) []Finding {
	port := strconv.Itoa(settings.Port)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", "127.0.0.1:"+port)
	if err == nil {
		_ = listener.Close()
	} else {
		err = fmt.Errorf("%w; stop the program that has it, or set another port in the config", err)
	}
	findings := []Finding{judge("port", err, port+" is free")}
	if provider := settings.Tunnel.Provider; provider == "cloudflared" || provider == "ngrok" {
		program, err := exec.LookPath(provider)
		if err != nil {
			err = fmt.Errorf("%s is not on PATH; install it, or use tailscale, which is built in", provider)
		}
		findings = append(findings, judge("tunnel", err, program+" is installed"))
	}
	if settings.Tunnel.Provider != "" || settings.PublicURL != "" {
		findings = append(findings, Finding{"public URL", Warning, "not tried; run `codehands start`, then this again"})
	}
	return findings
}

func listTools(ctx context.Context, dir state.Dir, url string) error {
	token, err := auth.NewStore(dir).Token()
	if err != nil {
		return err
	}
	status, _, err := ask(ctx, url, http.Header{"Authorization": {"Bearer " + token}})
	if err != nil || status != http.StatusOK {
		return fmt.Errorf("%s: %w; restart CodeHands", url, cmp.Or(err, unexpected(status)))
	}
	return nil
}

// reachFromOutside sends no token: the address may be mistyped, and so a stranger's.
func reachFromOutside(ctx context.Context, url string) error {
	status, header, err := ask(ctx, url, http.Header{"Ngrok-Skip-Browser-Warning": {"1"}})
	if err != nil {
		return fmt.Errorf("%w; check that the tunnel is up, and allow a new name ten minutes to reach DNS", err)
	}
	if status != http.StatusUnauthorized || !strings.Contains(header.Get("WWW-Authenticate"), strings.TrimSuffix(url, "mcp")) {
		return fmt.Errorf("%s: %w; have the tunnel forward every path to CodeHands' port, with no login or redirect of its own", url, unexpected(status))
	}
	return nil
}

func unexpected(status int) error {
	return fmt.Errorf("the answer, %d %s, is not the one expected", status, http.StatusText(status))
}

// ask requests the tool list as a client would, but follows no redirect.
func ask(ctx context.Context, url string, header http.Header) (int, http.Header, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"tools/list"}`))
	if err != nil {
		return 0, nil, err
	}
	request.Header = header
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return 0, nil, fmt.Errorf("%s cannot be reached: %w", url, err)
	}
	return response.StatusCode, response.Header, response.Body.Close()
}
