package gate

import (
	"context"
	"sync"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/config"
	"codehands/router/internal/machine"
)

// describeTimeout keeps a dead machine from holding up the list of all workspaces.
const describeTimeout = 2 * time.Second

// Details describe a workspace to a model.
type Details struct {
	Name     string         `json:"name"`
	Path     string         `json:"path"`
	Machine  string         `json:"machine,omitempty"`
	System   policy.System  `json:"system,omitempty"`
	Shell    string         `json:"shell,omitempty"`
	Sandbox  string         `json:"sandbox,omitempty"` // on, off or unavailable
	Network  config.Network `json:"network"`
	ReadOnly bool           `json:"readOnly,omitempty"`
	Problem  string         `json:"problem,omitempty"`
}

// Workspaces describes every workspace, in the config's order.
func (c *Call) Workspaces(ctx context.Context) []Details {
	ctx, cancel := context.WithTimeout(ctx, describeTimeout)
	defer cancel()
	all := make([]Details, len(c.world.sites))
	var describing sync.WaitGroup
	for i, site := range c.world.sites {
		describing.Go(func() {
			all[i] = site.describe(ctx)
			all[i].ReadOnly = all[i].ReadOnly || c.caller.ReadOnly
		})
	}
	describing.Wait()
	return all
}

func (s *site) describe(ctx context.Context) Details {
	terms := s.terms.Load()
	details := Details{Name: terms.Name, Path: terms.Path, Machine: terms.Machine, Network: terms.Sandbox.Network, ReadOnly: terms.ReadOnly}
	base, err := s.host.Base(ctx)
	if err == nil {
		details.System, details.Shell, details.Sandbox = base.System, base.Shell, "on"
		_, err = terms.scope.Get(ctx)
	}
	if !terms.Sandbox.Enabled {
		details.Sandbox, details.Network = "off", config.NetworkOpen
	} else if err == nil {
		err = s.host.SelfTest(ctx)
	}
	if fault.Is(err, machine.NoSandbox) {
		details.Sandbox = "unavailable"
	}
	if err != nil {
		details.Problem = err.Error()
	}
	return details
}
