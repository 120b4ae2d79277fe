package control

import (
	"encoding/json/jsontext"
	"time"
)

// The routes of the core itself.
const (
	// GetStatus describes the core.
	GetStatus Route[None, Status] = "/status"
	// Stop asks the core to end its jobs and exit. AwaitExit waits for that.
	Stop Route[None, Status] = "/stop"
	// Attach serves on behalf of `codehands start` for as long as it follows the stream.
	Attach Stream[Run, RunEvent] = "/attach"
	// MCP carries one stdio client's messages, a line each.
	MCP Pipe[Adapter] = "/mcp"
)

// MaxMessage is the size of the largest MCP message, on either transport.
const MaxMessage = 32 << 20

// Status is what a core says of itself.
type Status struct {
	PID        int               `json:"pid"`
	Version    string            `json:"version"`
	Started    time.Time         `json:"started"`
	OnDemand   bool              `json:"onDemand"` // it exits once nothing needs it
	URL        string            `json:"url"`
	PublicURL  string            `json:"publicUrl,omitempty"`
	Tunnel     string            `json:"tunnel,omitempty"` // the provider
	Adapters   int               `json:"adapters"`
	Busy       bool              `json:"jobsRunning"`
	Goroutines int               `json:"goroutines"`
	Workspaces []WorkspaceStatus `json:"workspaces"`
	Problems   []string          `json:"problems,omitempty"`
}

// WorkspaceStatus is one approved folder.
type WorkspaceStatus struct {
	Name     string `json:"name"`
	Path     string `json:"path"`
	Machine  string `json:"machine,omitempty"`
	ReadOnly bool   `json:"readOnly,omitempty"`
}

// Run is what `codehands start` was given.
type Run struct {
	Folders []string // absolute
	Port    *int     // nil for the config's
	Tunnel  string   // empty for the config's
	Env     []string // for the tunnel, as a core started by a desktop app has few variables
}

// RunEvent is news for the terminal of `codehands start`.
type RunEvent struct {
	Serving   *Status `json:",omitempty"` // always the first
	PublicURL string  `json:",omitempty"`
	Note      string  `json:",omitempty"`
	Problem   string  `json:",omitempty"`
}

// Adapter introduces a stdio client to a core, which may be the successor of the one that it began with.
type Adapter struct {
	ID         string
	Folders    []string       // absolute; approved while it is connected
	Initialize jsontext.Value `json:",omitempty"` // the params of the handshake, if it is over
}
