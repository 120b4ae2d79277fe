package gate

import (
	"slices"
	"sync"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/config"
)

// HostBlocked is the code of a host that no approval can open.
const HostBlocked fault.Code = "HOST_BLOCKED"

const maxRefusals = 32

// network answers for one sandbox's proxy, by the config of the moment.
type network struct {
	site *site

	mu      sync.Mutex
	refused []refusal
}

// refusal is a host that the proxy turned away, with the way to open it.
type refusal struct {
	host string
	at   time.Time
	err  error
}

func (n *network) decide(host string, port int) bool {
	err := n.site.permitHost(host, port)
	if err == nil {
		return true
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	others := slices.DeleteFunc(n.refused, func(r refusal) bool { return r.host == host })
	if len(others) == len(n.refused) {
		n.site.announce("A command tried to reach " + host + ": " + err.Error())
	}
	n.refused = append(others[max(0, len(others)-maxRefusals):], refusal{host, time.Now(), err})
	return false
}

// refusedSince returns the hosts turned away from then on, oldest first.
func (n *network) refusedSince(start time.Time) []refusal {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(n.refused), func(r refusal) bool { return r.at.Before(start) })
}

func (s *site) permitHost(host string, port int) error {
	requests, err := s.hostRequests(host, port)
	if err != nil {
		return err
	}
	return s.gate.options.Approvals.Require(requests...)
}

// hostRequests returns what the owner must approve before a host is reached, if anything.
func (s *site) hostRequests(host string, port int) ([]approval.Request, error) {
	s.gate.current() // a rule saved a moment ago counts
	terms := s.terms.Load()
	login, err := s.host.Login(s.life)
	switch {
	case err != nil:
		return nil, err
	case policy.IsLoopback(host):
		return nil, fault.New(HostBlocked, "the sandbox has a loopback of its own; the owner can add %d to `sandbox.hostPorts` to open that port of the machine", port)
	case terms.Sandbox.Network == config.NetworkNone:
		return nil, fault.New(HostBlocked, "this workspace has no network; the owner can change `sandbox.network` in the config")
	case terms.Sandbox.Network == config.NetworkOpen, policy.HostAllowed(slices.Concat(terms.AllowedHosts, login.Registries.Hosts), host, port):
		return nil, nil
	}
	request := approval.Request{Kind: approval.Host, Workspace: terms.Name, Machine: terms.Machine, Subject: host}
	if policy.IsPlainHost(host) {
		request.Rule = host
	}
	return []approval.Request{request}, nil
}
