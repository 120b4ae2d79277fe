package router

import (
	"context"
	"net/http"
	"net/http/pprof"
	"os"
	"runtime"

	"codehands/router/control"
)

// controlRoutes are the owner's, served only on the control socket.
func (c *Core) controlRoutes(stop func()) http.Handler {
	mux := http.NewServeMux()
	control.GetStatus.Handle(mux, func(context.Context, control.None) (control.Status, error) { return c.status(), nil })
	control.Stop.Handle(mux, func(context.Context, control.None) (control.Status, error) {
		defer stop()
		return c.status(), nil
	})
	control.Attach.Handle(mux, c.attach)
	control.MCP.Handle(mux, c.serveAdapter)
	control.MountApprovals(mux, c.approvals)
	c.mountHistory(mux)
	mux.HandleFunc("GET /debug/pprof/", pprof.Index)
	mux.HandleFunc("GET /debug/pprof/profile", pprof.Profile)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		defer c.users.hold()()
		mux.ServeHTTP(w, r)
	})
}

func (c *Core) status() control.Status {
	now, attached := c.origins(), c.run.Load()
	status := control.Status{
		PID: os.Getpid(), Version: c.options.Version, Started: c.started,
		OnDemand: c.options.OnDemand && attached == nil,
		URL:      endpoint(now.local), PublicURL: endpoint(now.public),
		Adapters: c.adapters.count(), Busy: c.gate.Busy(), Goroutines: runtime.NumGoroutine(),
		Workspaces: []control.WorkspaceStatus{},
		Problems:   c.problems(),
	}
	for _, workspace := range c.config.Current().Workspaces {
		status.Workspaces = append(status.Workspaces, control.WorkspaceStatus{
			Name: workspace.Name, Path: workspace.Path, Machine: workspace.Machine, ReadOnly: workspace.ReadOnly,
		})
	}
	if attached != nil {
		status.Tunnel = attached.settings.Provider
		if now := attached.tunnel.Load(); now != nil && !now.Failed && now.URL == "" {
			status.Problems = append(status.Problems, now.Provider+": "+now.Message)
		}
	}
	return status
}

func endpoint(origin string) string {
	if origin == "" {
		return ""
	}
	return origin + "/mcp"
}
