package execclient

import (
	"context"
	"fmt"
	"os"

	"github.com/go-json-experiment/json"
	"github.com/sourcegraph/jsonrpc2"

	"codehands/policy"
)

// HostDecider says whether a sandbox's proxy may connect to a host.
type HostDecider func(host string, port int) bool

// SandboxSpec describes a warm sandbox.
type SandboxSpec struct {
	Profile policy.Profile
	// Launcher is a folder that no command can write, made by PrepareLauncher.
	Launcher string
	// Bwrap is the bubblewrap to use on Linux.
	Bwrap  string
	Decide HostDecider
}

// StartSandbox starts Codex's sandbox with a second server inside it, and
// connects to that. Its processes share one loopback, keep their signal
// handlers, and cost no more to start than unconfined ones.
func (c *Conn) StartSandbox(ctx context.Context, spec SandboxSpec) (*Conn, error) {
	// These variables pass through the unconfined launcher, so none comes from a
	// caller. The inner Codex home does not exist, so no command can fill it.
	command := Command{Dir: c.Info.CodexRoot, Env: policy.Env{"CODEX_HOME": spec.Launcher + "/none"}}
	mounts := spec.Profile.Mounts
	switch c.Info.System {
	case policy.Linux:
		command.Env, mounts = command.Env.With(bwrapEnv(spec)), []policy.Mount{{Path: c.Info.CodexRoot}}
	case policy.Windows: // always this machine; no socket opens without it
		command.Env["SYSTEMROOT"] = os.Getenv("SYSTEMROOT")
	case policy.MacOS:
	}
	confined := confine(mounts, spec.Profile.Network, c.Info)
	confined.decide = spec.Decide
	return c.nest(ctx, command, confined)
}

// confinement is the part of process/start that asks for a sandbox. The server
// ignores fields that it does not know, so a misspelling would run unconfined.
type confinement struct {
	Sandbox        *sandboxParams `json:"sandbox,omitzero"`
	EnforceNetwork bool           `json:"enforceManagedNetwork,omitzero"`
	Proxy          *proxyParams   `json:"networkProxy,omitzero"`
	decide         HostDecider
}

type sandboxParams struct {
	Permissions struct {
		Type       string `json:"type"`
		Network    string `json:"network"`
		FileSystem struct {
			Type    string  `json:"type"`
			Entries []entry `json:"entries"`
		} `json:"file_system"`
	} `json:"permissions"`
	Dir          fileURI   `json:"cwd"`
	Roots        []fileURI `json:"workspaceRoots"`
	WindowsLevel string    `json:"windowsSandboxLevel"`
}

type entry struct {
	Place  place  `json:"path"`
	Access string `json:"access"`
}

type place struct {
	Type    string  `json:"type"`
	Path    fileURI `json:"path,omitzero"`
	Special special `json:"value,omitzero"`
}

type special struct {
	Kind string `json:"kind"`
}

type proxyParams struct {
	AskTimeoutMs int `json:"policyDecisionTimeoutMs"`
	Proxy        struct {
		Enabled      bool     `json:"enabled"`
		Mode         string   `json:"mode"`
		Domains      struct{} `json:"domains"` // none, so that every host is asked about
		LocalBinding bool     `json:"allowLocalBinding"`
		Socks        bool     `json:"enableSocks5"`
		SocksUDP     bool     `json:"enableSocks5Udp"`
		Upstream     bool     `json:"allowUpstreamProxy"`
		UnixSockets  bool     `json:"dangerouslyAllowAllUnixSockets"`
	} `json:"proxy"`
}

func confine(mounts []policy.Mount, network policy.Network, machine Info) confinement {
	sandbox := &sandboxParams{Dir: fileURI(machine.CodexRoot), WindowsLevel: "disabled"}
	if machine.System == policy.Windows {
		sandbox.WindowsLevel = "elevated" // the only level that restricts reads
	}
	sandbox.Permissions.Type, sandbox.Permissions.Network = "managed", "enabled"
	files := &sandbox.Permissions.FileSystem
	files.Type = "restricted"
	files.Entries = []entry{{place{Type: "special", Special: special{"minimal"}}, "read"}}
	access := [...]string{policy.Readable: "read", policy.Writable: "write", policy.Locked: "read", policy.HiddenFile: "deny", policy.HiddenDir: "deny"}
	for _, mount := range mounts {
		files.Entries = append(files.Entries, entry{place{Type: "path", Path: fileURI(mount.Path)}, access[mount.Access]})
	}
	if network == policy.HostNetwork {
		return confinement{Sandbox: sandbox}
	}
	sandbox.Permissions.Network = "restricted"
	proxy := &proxyParams{AskTimeoutMs: 5000}
	proxy.Proxy.Enabled, proxy.Proxy.Mode, proxy.Proxy.LocalBinding, proxy.Proxy.Upstream = true, "full", true, true
	// Only on Linux are the host's sockets out of sight, leaving a command its own.
	proxy.Proxy.UnixSockets = machine.System == policy.Linux
	return confinement{Sandbox: sandbox, EnforceNetwork: true, Proxy: proxy}
}

type hostDecision struct {
	Decision struct {
		Type   string `json:"type"`
		Reason string `json:"reason,omitempty"`
	} `json:"decision"`
}

// answer handles the one request that the server makes of its client.
func (c *Conn) answer(_ context.Context, _ *jsonrpc2.Conn, request *jsonrpc2.Request) (any, error) {
	var params struct {
		ProcessID string `json:"processId"`
		Request   struct {
			Host string `json:"host"`
			Port int    `json:"port"`
		} `json:"request"`
	}
	if request.Method != "network/policyRequest" || request.Params == nil {
		return nil, fmt.Errorf("unknown request %q", request.Method)
	}
	if err := json.Unmarshal(*request.Params, &params); err != nil {
		return nil, err
	}
	c.mu.Lock()
	sandbox := c.processes[params.ProcessID]
	c.mu.Unlock()
	var reply hostDecision
	if sandbox != nil && sandbox.decide != nil && sandbox.decide(params.Request.Host, params.Request.Port) {
		reply.Decision.Type = "allow"
	} else {
		reply.Decision.Type, reply.Decision.Reason = "deny", "the owner has not allowed this host"
	}
	return reply, nil
}
