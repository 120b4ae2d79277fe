package tunnel

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"tailscale.com/client/local"
	"tailscale.com/envknob"
	"tailscale.com/ipn"
	"tailscale.com/ipn/ipnstate"
	"tailscale.com/tsnet"
	"tailscale.com/types/logger"
)

const (
	defaultNodeName = "codehands"
	funnelPort      = 443 // claude.ai does not reach Funnel's other two ports
	setupPoll       = 250 * time.Millisecond
	servingPoll     = 15 * time.Second
	adminConsole    = "https://login.tailscale.com/admin"

	// On Linux, WireGuard reserves 35 MB of packet buffers and touches few of them.
	// The collector would let as much garbage pile up; this keeps it to the usual 4 MB.
	funnelGCPercent = 10
)

// funnel joins the owner's tailnet as a node of its own. The node's key is kept
// in the state folder, which is what makes the address stable.
func funnel(options Options) (provider, error) {
	if len(options.Settings.Args) > 0 {
		return nil, errors.New("tunnel.args is for cloudflared and ngrok; remove it to use tailscale")
	}
	envknob.SetNoLogsNoSupport()
	envknob.Setenv("TS_DISABLE_PORTMAPPER", "true") // Funnel needs no port opened on the owner's router
	return func(ctx context.Context, report func(Status)) error {
		if runtime.GOOS == "linux" && os.Getenv("GOGC") == "" {
			defer debug.SetGCPercent(debug.SetGCPercent(funnelGCPercent))
		}
		server := &tsnet.Server{
			Dir:      options.State.Path("tailscale"),
			Hostname: cmp.Or(options.Settings.Hostname, defaultNodeName),
			AuthKey:  options.getenv("TS_AUTHKEY"),
			UserLogf: logger.Discard,
		}
		client, err := server.LocalClient()
		if err != nil {
			return fmt.Errorf("could not start Tailscale: %w; if %s is damaged, move it away and log in again", err, server.Dir)
		}
		defer server.Close()
		return node{server, client, report}.hold(ctx, options.Serve)
	}, nil
}

type node struct {
	server *tsnet.Server
	client *local.Client
	report func(Status)
}

func (n node) hold(ctx context.Context, serve func(net.Listener) error) error {
	name, err := n.awaitSetup(ctx)
	if err != nil {
		return err
	}
	// The first certificate takes longer to issue than a connector waits for a handshake.
	n.report(Status{Message: "getting the certificate for " + name + ", which can take a minute the first time"})
	if _, _, err := n.client.CertPair(ctx, name); err != nil {
		return fmt.Errorf("no certificate for %s: %w; check that HTTPS certificates are on at %s/dns", name, err, adminConsole)
	}
	// ListenFunnel takes no context, and would wait for ever if the node were logged out now.
	defer context.AfterFunc(ctx, func() { _ = n.server.Close() })()
	listener, err := n.server.ListenFunnel("tcp", fmt.Sprint(":", funnelPort), tsnet.FunnelOnly())
	if err != nil {
		return fmt.Errorf("could not open Funnel: %w", err)
	}
	ctx, lost := context.WithCancelCause(ctx)
	var serving sync.WaitGroup
	defer serving.Wait()
	defer listener.Close()
	serving.Go(func() { lost(serve(callerListener{listener})) })
	n.report(Status{URL: "https://" + name})
	return n.watch(ctx, name)
}

// awaitSetup tells the owner each thing they must do, and returns the public name once all are done.
func (n node) awaitSetup(ctx context.Context) (string, error) {
	for told := ""; ; {
		status, err := n.client.StatusWithoutPeers(ctx)
		if err != nil {
			return "", err
		}
		step, ready := nextStep(status)
		if ready {
			return status.CertDomains[0], nil
		}
		if step != told {
			told = step
			n.report(Status{Message: step + n.shortcut(ctx, status)})
		}
		if !sleep(ctx, setupPoll) {
			return "", ctx.Err()
		}
	}
}

// shortcut offers Tailscale's own link that turns on all that Funnel needs.
func (n node) shortcut(ctx context.Context, status *ipnstate.Status) string {
	if status.BackendState != ipn.Running.String() {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if feature, err := n.client.QueryFeature(ctx, "funnel"); err == nil && feature.URL != "" {
		return "; or let Tailscale do it: " + feature.URL
	}
	return ""
}

// watch returns when the address is no longer served, as after the node's key expires.
func (n node) watch(ctx context.Context, name string) error {
	for sleep(ctx, servingPoll) {
		status, err := n.client.StatusWithoutPeers(ctx)
		if err != nil {
			return err
		}
		if step, ready := nextStep(status); !ready {
			return errors.New("Funnel went down: " + step)
		}
		if renamed := status.CertDomains[0]; renamed != name {
			return fmt.Errorf("the Tailscale node is now called %s; give your connectors the new address", renamed)
		}
	}
	return context.Cause(ctx)
}

// nextStep says what stands between a node and Funnel.
func nextStep(status *ipnstate.Status) (step string, ready bool) {
	switch {
	case status.AuthURL != "":
		return "log in to Tailscale, with a free account if you have none: " + status.AuthURL, false
	case status.BackendState == ipn.NeedsMachineAuth.String():
		return "your tailnet must approve this device: " + adminConsole + "/machines", false
	case status.BackendState != ipn.Running.String() || status.Self == nil:
		health := cmp.Or(strings.Join(status.Health, " "), "if this lasts, check that the machine can reach tailscale.com over HTTPS")
		return "connecting to tailscale: " + health, false
	}
	refusal := ipn.CheckFunnelAccess(funnelPort, status.Self)
	switch {
	case len(status.CertDomains) == 0 || mentions(refusal, "HTTPS must be enabled"):
		return "turn on MagicDNS and HTTPS certificates at " + adminConsole + "/dns", false
	case mentions(refusal, "node attribute not set"):
		return `allow Funnel: add "nodeAttrs": [{"target": ["autogroup:member"], "attr": ["funnel"]}] to the policy at ` + adminConsole + "/acls", false
	case refusal != nil:
		return fmt.Sprintf("allow Funnel on port %d in the policy at %s/acls (%v)", funnelPort, adminConsole, refusal), false
	}
	return "", true
}

// mentions is needed because Tailscale's set-up errors are plain strings.
func mentions(err error, words string) bool {
	return err != nil && strings.Contains(err.Error(), words)
}

// callerListener makes a connection's RemoteAddr the caller's instead of the
// relay's, so that limits on failed logins tell strangers from the owner.
type callerListener struct{ net.Listener }

func (l callerListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if secured, ok := conn.(*tls.Conn); ok {
		if relayed, ok := secured.NetConn().(*ipn.FunnelConn); ok {
			relayed.Conn = callerConn{relayed.Conn, net.TCPAddrFromAddrPort(relayed.Src)}
		}
	}
	return conn, err
}

type callerConn struct {
	net.Conn
	caller net.Addr
}

func (c callerConn) RemoteAddr() net.Addr { return c.caller }
