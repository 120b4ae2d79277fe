// Package config reads, watches and edits the owner's config file.
package config

// Config is one valid reading of the file, with defaults applied and paths
// expanded. It is never modified, so a call can hold on to it.
type Config struct {
	Workspaces           []Workspace
	BlockedCommands      []string
	DisabledTools        []string
	Port                 int
	CodexBinary          string
	Tunnel               Tunnel
	PublicURL            string
	AllowQueryToken      bool
	RateLimit            int
	StructuredContent    bool
	Machines             map[string]Machine
	MCPServers           map[string]MCPServer
	Desktop              bool
	EncryptedFileMarkers [][]byte
}

// Workspace is an approved folder, with the top-level settings and its own
// overrides merged.
type Workspace struct {
	// Path is absolute and keeps its links. On another machine it may start with "~".
	Path             string
	Name             string // unique; the folder's name by default
	Machine          string // empty for this one
	ReadOnly         bool
	Sandbox          Sandbox
	AllowedHosts     []string
	AllowUnsandboxed []string
	Env              map[string]string
}

// Location is the path, or machine:path.
func (w Workspace) Location() string {
	if w.Machine == "" {
		return w.Path
	}
	return w.Machine + ":" + w.Path
}

// Sandbox is how a workspace's commands are confined.
type Sandbox struct {
	Enabled   bool
	Network   Network
	Readable  []string
	Writable  []string
	HostPorts []int
}

// Network is how much of the network a sandbox reaches beyond its own loopback.
type Network string

// The values of sandbox.network.
const (
	NetworkAllowlist Network = "allowlist"
	NetworkOpen      Network = "open"
	NetworkNone      Network = "none"
)

// Tunnel is a public address that CodeHands opens and keeps up.
type Tunnel struct {
	Provider string   `json:"provider"`
	Hostname string   `json:"hostname"` // a node name or a reserved domain
	Args     []string `json:"args"`
}

// Machine is another computer, reached by ssh or by a command prefix.
type Machine struct {
	SSH         string   `json:"ssh"`
	SSHArgs     []string `json:"sshArgs"`
	Command     []string `json:"command"`
	CodexBinary string   `json:"codexBinary"`
}

// MCPServer is a mounted server, in Claude Desktop's form.
type MCPServer struct {
	Type    string            `json:"type"` // optional; Command or URL decides
	Command string            `json:"command"`
	Args    []string          `json:"args"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}
