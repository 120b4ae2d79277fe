package router

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/tunnel"
)

// run is what one `codehands start` adds to the core: folders, a port and a
// tunnel. It is the same whether the core is in that process or was there first.
type run struct {
	site      *site
	began     *config.Config
	settings  config.Tunnel
	announced chan struct{} // closed once the terminal has its first event, or never will
	tell      func(control.RunEvent)
	tunnel    atomic.Pointer[tunnel.Status]

	mu   sync.Mutex
	told []string // the problems that its terminal has shown
}

// attach serves a run until its `codehands start` leaves.
func (c *Core) attach(ctx context.Context, asked control.Run, tell func(control.RunEvent)) error {
	if !c.attaching.TryLock() {
		return fmt.Errorf("%w at %s; approve another folder with `codehands add DIR`, or for another port or tunnel run `codehands stop` first", control.ErrRunning, endpoint(c.origins().local))
	}
	defer c.attaching.Unlock()
	withdraw, err := c.config.Lend(asked.Folders)
	if err != nil {
		return err
	}
	defer withdraw()

	settings := c.config.Current()
	r := &run{site: c.standby, settings: tunnelSettings(settings.Tunnel, asked.Tunnel), tell: tell, began: settings, announced: make(chan struct{})}
	if port := *cmp.Or(asked.Port, &settings.Port); r.site == nil || r.site.port != port {
		if r.site, err = c.open(ctx, port); err != nil {
			return err
		}
		defer r.site.server.Close()
	}
	c.run.Store(r)
	defer c.run.Store(nil)

	closeTunnel, err := c.openTunnel(r, asked.Env)
	if err != nil {
		close(r.announced)
		return err
	}
	defer closeTunnel()
	status := c.status()
	r.news(status.Problems)
	tell(control.RunEvent{Serving: &status})
	close(r.announced)
	go c.prepare(ctx)
	<-ctx.Done()
	c.httpRequests.drain(replyTimeout)
	return nil
}

// tunnelSettings keeps the config's host name and arguments only for the provider that they were written for.
func tunnelSettings(configured config.Tunnel, provider string) config.Tunnel {
	if provider == "" || provider == configured.Provider {
		return configured
	}
	return config.Tunnel{Provider: provider}
}

func (c *Core) openTunnel(r *run, env []string) (closeTunnel func(), err error) {
	if r.settings.Provider == "" {
		return func() {}, nil
	}
	server := c.lobby.server(c.routes())
	opened, err := tunnel.Start(tunnel.Options{
		Settings: r.settings, Env: env, State: c.options.State, LocalURL: r.site.origin(), Serve: server.Serve,
		Changed: func(status tunnel.Status) {
			<-r.announced
			r.tunnel.Store(&status)
			c.report()
			if !status.Failed {
				r.tell(control.RunEvent{PublicURL: endpoint(status.URL), Note: status.Message})
			}
		},
	})
	if err != nil {
		return nil, err
	}
	return func() {
		opened.Close()
		_ = server.Close()
	}, nil
}

func (c *Core) origins() origins {
	now := origins{public: c.config.Current().PublicURL}
	if r := c.run.Load(); r != nil {
		now.local = r.site.origin()
		if status := r.tunnel.Load(); status != nil {
			now.public = cmp.Or(status.URL, now.public)
		}
	} else if c.standby != nil {
		now.local = c.standby.origin()
	}
	return now
}
