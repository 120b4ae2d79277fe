package execclient

import (
	"context"
	"crypto/rand"
	"encoding/json/v2"
	"fmt"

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

// StartSandbox starts Codex's sandbox, on Linux or macOS, with a second server
// inside it, and connects to that. Its processes share one loopback, keep their
// signal handlers, and cost no more to start than unconfined ones.
func (c *Conn) StartSandbox(ctx context.Context, spec SandboxSpec) (*Conn, error) {
	// These variables pass through the unconfined launcher, so none comes from a
	// caller. The inner Codex home does not exist, so no command can fill it.
	command := Command{Dir: c.Info.CodexRoot, Env: policy.Env{"CODEX_HOME": spec.Launcher + "/none"}}
	if c.Info.System == policy.MacOS {
		return c.startSeatbelt(ctx, command, spec)
	}
	command.Env = command.Env.With(bwrapEnv(spec))
	confined := confine([]policy.Mount{{Path: c.Info.CodexRoot}}, spec, c.Info)
	if !c.local {
		return c.nest(ctx, command, confined)
	}
	direct, err := openPipes()
	if err != nil {
		return nil, err
	}
	confined.direct, command.Env[lateVariable] = direct, direct.redirection()+command.Env[lateVariable]
	inner, err := c.nest(ctx, command, confined)
	if err != nil {
		direct.closeAll()
	}
	return inner, err
}

// outliveGroup runs a server in a process group of its own. Killed with the
// sandbox, it would leave its jobs running, as macOS has no pid namespace. This
// way it sees its input close, and ends them.
var outliveGroup = []string{"/bin/bash", "--norc", "-c", `set -m; exec 3<&0; "$@" <&3 3<&- & wait $!`, "bash"}

func (c *Conn) startSeatbelt(ctx context.Context, command Command, spec SandboxSpec) (*Conn, error) {
	id := rand.Text()
	command.Argv, command.Env = outliveGroup, command.Env.With(policy.Env{sandboxVariable: id, "TMPDIR": spec.Profile.Temp})
	inner, err := c.nest(ctx, command, confine(spec.Profile.SeatbeltMounts(), spec, c.Info))
	if err != nil {
		return nil, err
	}
	inner.outside = c
	go func() {
		<-inner.Done()
		c.endMarked(context.WithoutCancel(ctx), sandboxVariable, id) // daemons, and the jobs of a server that was killed
	}()
	return inner, nil
}

// confinement is the part of process/start that asks for a sandbox. The server
// ignores fields that it does not know, so a misspelling would run unconfined.
type confinement struct {
	Sandbox        *sandboxParams `json:"sandbox,omitzero"`
	EnforceNetwork bool           `json:"enforceManagedNetwork,omitzero"`
	Proxy          *proxyParams   `json:"networkProxy,omitzero"`
	decide         HostDecider
	direct         *pipes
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
		AllSockets   bool     `json:"dangerouslyAllowAllUnixSockets"`
		// Sockets maps folders to "allow". Only macOS heeds it.
		Sockets map[string]string `json:"unixSockets,omitzero"`
	} `json:"proxy"`
}

func confine(mounts []policy.Mount, spec SandboxSpec, machine Info) confinement {
	sandbox := &sandboxParams{Dir: fileURI(machine.CodexRoot), WindowsLevel: "disabled"}
	sandbox.Permissions.Type, sandbox.Permissions.Network = "managed", "enabled"
	files := &sandbox.Permissions.FileSystem
	files.Type = "restricted"
	files.Entries = []entry{{place{Type: "special", Special: special{"minimal"}}, "read"}}
	access := [...]string{policy.Readable: "read", policy.Writable: "write", policy.Locked: "read", policy.HiddenFile: "deny", policy.HiddenDir: "deny"}
	for _, mount := range mounts {
		files.Entries = append(files.Entries, entry{place{Type: "path", Path: fileURI(mount.Path)}, access[mount.Access]})
	}
	if spec.Profile.Network == policy.HostNetwork {
		return confinement{Sandbox: sandbox}
	}
	sandbox.Permissions.Network = "restricted"
	proxy := &proxyParams{AskTimeoutMs: 5000}
	proxy.Proxy.Enabled, proxy.Proxy.Mode, proxy.Proxy.LocalBinding, proxy.Proxy.Upstream = true, "full", true, true
	if machine.System == policy.Linux { // only there are the host's sockets out of sight
		proxy.Proxy.AllSockets = true
	} else {
		proxy.Proxy.Sockets = map[string]string{spec.Profile.Temp: "allow"}
	}
	return confinement{Sandbox: sandbox, EnforceNetwork: true, Proxy: proxy, decide: spec.Decide}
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
