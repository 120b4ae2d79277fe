package tunnel

import (
	"strings"
	"testing"

	"tailscale.com/ipn/ipnstate"
	"tailscale.com/tailcfg"
	"tailscale.com/tailcfg/nodecap"
)

func TestEachSetupErrorHasARemedy(t *testing.T) {
	running := func(capabilities ...nodecap.Cap) *ipnstate.Status {
		self := &ipnstate.PeerStatus{CapMap: tailcfg.NodeCapMap{}}
		for _, capability := range capabilities {
			self.CapMap[capability] = nil
		}
		return &ipnstate.Status{BackendState: "Running", Self: self, CertDomains: []string{"codehands.example.ts.net"}}
	}
	https, funnel, ports := nodecap.HTTPS, nodecap.Funnel, nodecap.FunnelPorts
	for want, status := range map[string]*ipnstate.Status{
		"log in to Tailscale": {BackendState: "NeedsLogin", AuthURL: "https://login.example/a/1"},
		"approve this device": {BackendState: "NeedsMachineAuth"},
		"the network is down": {BackendState: "Starting", Health: []string{"the network is down"}},
		"HTTPS certificates":  running(),
		"nodeAttrs":           running(https),
		"on port 443":         running(https, funnel, ports+"?ports=8443"),
	} {
		if step, ready := nextStep(status); ready || !strings.Contains(step, want) {
			t.Errorf("want a step with %q, got %q, %v", want, step, ready)
		}
	}
	if step, ready := nextStep(running(https, funnel, ports+"?ports=443,8443")); !ready {
		t.Errorf("a finished set-up is told to %s", step)
	}
}
