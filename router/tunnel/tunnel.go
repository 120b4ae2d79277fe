// Package tunnel gives the router a public HTTPS address and keeps it up, with
// Tailscale Funnel in this process or with cloudflared or ngrok as a child.
package tunnel

import (
	"context"
	"fmt"
	"net"
	"runtime"
	"strings"
	"sync"
	"time"

	"codehands/router/config"
	"codehands/router/state"
)

const (
	firstRetry   = time.Second
	slowestRetry = time.Minute
)

// Options says which tunnel to open and where it leads.
type Options struct {
	Settings config.Tunnel
	State    state.Dir
	// Env is the environment of the command that asked for the tunnel.
	Env []string
	// LocalURL is the origin to which a child forwards requests.
	LocalURL string
	// Serve answers Funnel's connections until the listener is closed.
	Serve func(net.Listener) error
	// Changed is told of each new status, one at a time.
	Changed func(Status)
}

func (o Options) getenv(name string) (value string) {
	for _, variable := range o.Env {
		if key, set, _ := strings.Cut(variable, "="); strings.EqualFold(key, name) && (key == name || runtime.GOOS == "windows") {
			value = set
		}
	}
	return value
}

// Status is how the tunnel is doing.
type Status struct {
	Provider string
	URL      string // the public origin; empty while it is down
	Message  string // what it waits for, or what the owner must do
	Failed   bool   // it is tried again all the same
}

// provider holds a tunnel open until it fails or ctx ends.
type provider func(ctx context.Context, report func(Status)) error

// Tunnel is a supervised public address.
type Tunnel struct {
	options Options
	stop    context.CancelFunc
	running sync.WaitGroup
	last    Status // touched only by the supervising goroutine
}

// Start opens the tunnel in the background. It fails only for what no retry can mend.
func Start(options Options) (*Tunnel, error) {
	hold, err := providerFor(options)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	tunnel := &Tunnel{options: options, stop: stop}
	tunnel.running.Go(func() { tunnel.supervise(ctx, hold) })
	return tunnel, nil
}

func providerFor(options Options) (provider, error) {
	switch options.Settings.Provider {
	case "tailscale":
		return funnel(options)
	case "cloudflared":
		return cloudflared(options).provider(options.getenv("PATH"))
	case "ngrok":
		return ngrok(options).provider(options.getenv("PATH"))
	}
	return nil, fmt.Errorf("%q is not a tunnel that CodeHands can open; use tailscale, cloudflared or ngrok, or run your own and set publicUrl", options.Settings.Provider)
}

func (t *Tunnel) supervise(ctx context.Context, hold provider) {
	for pause := firstRetry; ; pause = min(2*pause, slowestRetry) {
		started := time.Now()
		err := hold(ctx, t.report)
		if ctx.Err() != nil {
			return
		}
		t.report(Status{Message: err.Error(), Failed: true})
		if time.Since(started) > slowestRetry {
			pause = firstRetry
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

func (t *Tunnel) report(status Status) {
	status.Provider = t.options.Settings.Provider
	if status != t.last {
		t.last = status
		t.options.Changed(status)
	}
}

// Close takes the address down and waits until that is done.
func (t *Tunnel) Close() {
	t.stop()
	t.running.Wait()
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}
