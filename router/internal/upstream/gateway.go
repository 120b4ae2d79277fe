// Package upstream mounts the owner's other MCP servers. Each one starts on
// first use, starts again after it has ended, and can delay or break only the
// calls that are made to it.
package upstream

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"codehands/policy/fault"
	"codehands/router/config"
)

// The codes of a server that cannot be reached, and of a tool that says it failed.
const (
	Unavailable fault.Code = "MCP_SERVER_FAILED"
	ToolFailed  fault.Code = "MCP_TOOL_FAILED"
)

// Host is what a server's process gets from this machine.
type Host struct {
	Folder string                       // each server runs in a folder of its own below this
	Path   func(context.Context) string // the owner's PATH
}

// Gateway is the set of mounted servers. It is safe for concurrent use.
type Gateway struct {
	host Host

	mu      sync.Mutex
	servers map[string]*server
	calls   []*Call // oldest first
}

// New returns a gateway with no servers.
func New(host Host) *Gateway {
	return &Gateway{host: host, servers: map[string]*server{}}
}

// Configure makes these the mounted servers. One that was changed or removed is stopped.
func (g *Gateway) Configure(mounted map[string]config.MCPServer) {
	for _, old := range g.replace(mounted) {
		go old.stop()
	}
}

// Close stops every server and waits for them.
func (g *Gateway) Close() {
	var stopping sync.WaitGroup
	for _, old := range g.replace(nil) {
		stopping.Go(old.stop)
	}
	stopping.Wait()
}

func (g *Gateway) replace(mounted map[string]config.MCPServer) (dropped []*server) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for name, old := range g.servers {
		if !reflect.DeepEqual(old.config, mounted[name]) {
			dropped = append(dropped, old)
			delete(g.servers, name)
		}
	}
	for name, settings := range mounted {
		if g.servers[name] == nil {
			g.servers[name] = newServer(name, settings, g.host)
		}
	}
	return dropped
}

func (g *Gateway) server(name string) (*server, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if found := g.servers[name]; found != nil {
		return found, nil
	}
	return nil, fault.New(fault.NotFound, "no MCP server is named %.80q; the owner has mounted: %s", name, strings.Join(slices.Sorted(maps.Keys(g.servers)), ", "))
}
