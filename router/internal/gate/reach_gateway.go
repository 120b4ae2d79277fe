package gate

import (
	"context"
	"encoding/json"
	"strings"
	"time"

	"codehands/policy/fault"
	"codehands/router/audit"
	"codehands/router/internal/secrets"
	"codehands/router/internal/upstream"
)

// mountServers brings the gateway in line with the newest config.
func (g *Gate) mountServers() *upstream.Gateway {
	g.mounting.Lock()
	defer g.mounting.Unlock()
	if newest := g.options.Config.Current(); newest != g.mounted && g.life.Err() == nil {
		g.mounted = newest
		g.gateway.Configure(newest.MCPServers)
		for _, server := range newest.MCPServers {
			g.mountedMasker.LearnVariables(server.Env)
			g.mountedMasker.LearnVariables(server.Headers)
			g.mountedMasker.LearnVariables(map[string]string{"url": server.URL})
			g.learnArguments(server.Args)
		}
	}
	return g.gateway
}

// learnArguments takes "--name=value" and "--name value" as variables, since a server that fails often prints them.
func (g *Gate) learnArguments(args []string) {
	flag := ""
	for _, arg := range args {
		name, value, joined := strings.Cut(arg, "=")
		g.mountedMasker.LearnVariables(map[string]string{name: value, flag: arg})
		if flag = ""; strings.HasPrefix(arg, "-") && !joined {
			flag = arg
		}
	}
}

// maskMounted hides secrets in what a mounted server said. It runs with the
// owner's rights, so it may have read those of any workspace here.
func (c *Call) maskMounted(ctx context.Context) func(string) string {
	const alwaysLearnt = 16 // of a long list of workspaces, the rest count once they have been used
	for i, site := range c.world.sites {
		if i < alwaysLearnt || site.learntTerms.Load() != nil {
			c.learnIfLocal(ctx, site)
		}
	}
	return func(text string) string { return c.Mask(c.gate.mountedMasker.MaskString(text)) }
}

// MountedTool is a tool of one of the owner's other MCP servers.
type MountedTool struct {
	Server      string          `json:"server"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema,omitzero"`
}

// SearchMounted returns the mounted tools that match query, and why any server is missing.
func (c *Call) SearchMounted(ctx context.Context, query string, patience time.Duration) ([]MountedTool, map[string]string) {
	searching, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	found, failures := c.gate.mountServers().Search(searching, query)
	mask := c.maskMounted(ctx)
	tools := make([]MountedTool, len(found))
	for i, tool := range found {
		tools[i] = MountedTool{Server: tool.Server, Name: tool.Name, Description: mask(tool.Description)}
		schema, _ := json.Marshal(tool.InputSchema) // it was decoded from JSON
		if masked := []byte(mask(string(schema))); json.Valid(masked) && tool.InputSchema != nil {
			tools[i].InputSchema = masked
		}
	}
	c.record(audit.Action{Kind: "search", Subject: query}, nil)
	reasons := map[string]string{}
	for server, err := range failures {
		reasons[server] = mask(err.Error())
		c.record(audit.Action{Kind: "mcp", Subject: server}, err)
	}
	return tools, reasons
}

// MountedCall is a call to a mounted tool, which may still be running.
type MountedCall struct {
	Server, Tool string
	call         *Call
	running      *upstream.Call
}

// CallMounted starts a call or, given a handle, returns the one that has it.
func (c *Call) CallMounted(server, tool string, arguments []byte, handle string) (*MountedCall, error) {
	var running *upstream.Call
	err := secrets.Refuse(string(arguments))
	switch {
	case c.caller.ReadOnly:
		err = fault.New(fault.ReadOnly, "this connection is read-only, and a mounted tool may change things; the owner can connect it with full access")
	case err != nil:
	case handle != "":
		running, err = c.gate.gateway.Find(handle)
	default:
		running, err = c.gate.mountServers().Start(server, tool, arguments)
	}
	if err != nil {
		c.record(audit.Action{Kind: "mcp", Subject: server + " " + tool}, err)
		return nil, err
	}
	return &MountedCall{running.Server, running.Tool, c, running}, nil
}

// Wait returns the masked result, or finished false when patience runs out.
func (m *MountedCall) Wait(ctx context.Context, patience time.Duration) (result upstream.Result, finished bool, err error) {
	result, finished, err = m.running.Wait(ctx, patience)
	mask := m.call.maskMounted(ctx)
	if result = result.Masked(mask); err != nil {
		err = fault.New(fault.From(err).Code, "%s", mask(err.Error()))
	} else if result.IsError {
		err = fault.New(upstream.ToolFailed, "%s reported a failure, which is in text; mcp_search shows the tools and their arguments", m.Server)
	}
	m.call.record(audit.Action{Kind: "mcp", Subject: m.Server + " " + m.Tool}, err)
	return result, finished, err
}

// Cancel asks the server to stop.
func (m *MountedCall) Cancel() { m.running.Cancel() }

// Keep returns a handle by which a later call gets this one's result.
func (m *MountedCall) Keep() string { return m.call.gate.gateway.Keep(m.running) }
