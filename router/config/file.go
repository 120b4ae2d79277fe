package config

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"codehands/router/config/jsonc"
)

const maxFileBytes = 1 << 20

// file is the config as the owner writes it.
type file struct {
	Workspaces []entry `json:"workspaces"`
	settings
	BlockedCommands      []string             `json:"blockedCommands"`
	DisabledTools        []string             `json:"disabledTools"`
	Port                 int                  `json:"port"`
	CodexBinary          string               `json:"codexBinary"`
	Tunnel               Tunnel               `json:"tunnel"`
	PublicURL            string               `json:"publicUrl"`
	AllowQueryToken      bool                 `json:"allowQueryToken"`
	RateLimit            int                  `json:"rateLimit"`
	StructuredContent    bool                 `json:"structuredContent"`
	Machines             map[string]Machine   `json:"machines"`
	MCPServers           map[string]MCPServer `json:"mcpServers"`
	Desktop              bool                 `json:"desktop"`
	EncryptedFileMarkers []string             `json:"encryptedFileMarkers"`

	path     string
	document *jsonc.Document
}

// settings are the keys that a workspace can override. Nil means not given.
type settings struct {
	Sandbox          sandboxSettings   `json:"sandbox,omitzero"`
	AllowedHosts     []string          `json:"allowedHosts,omitzero"`
	AllowUnsandboxed []string          `json:"allowUnsandboxed,omitzero"`
	Env              map[string]string `json:"env,omitzero"`
}

type sandboxSettings struct {
	Enabled   *bool    `json:"enabled,omitzero"`
	Network   Network  `json:"network,omitzero"`
	Readable  []string `json:"readable,omitzero"`
	Writable  []string `json:"writable,omitzero"`
	HostPorts []int    `json:"hostPorts,omitzero"`
}

// entry is an item of workspaces.
type entry struct {
	Path     string `json:"path"`
	Name     string `json:"name,omitzero"`
	Machine  string `json:"machine,omitzero"`
	ReadOnly bool   `json:"readOnly,omitzero"`
	settings
}

// UnmarshalJSON also accepts a bare path.
func (e *entry) UnmarshalJSON(data []byte) error {
	type object entry
	if data[0] == '"' {
		return json.Unmarshal(data, &e.Path)
	}
	return json.Unmarshal(data, (*object)(e))
}

// UnmarshalJSON also accepts a bare provider.
func (t *Tunnel) UnmarshalJSON(data []byte) error {
	type object Tunnel
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Provider)
	}
	return json.Unmarshal(data, (*object)(t))
}

// plain reports whether the entry says no more than where the folder is.
func (e entry) plain() bool {
	return reflect.DeepEqual(e, entry{Path: e.Path, Machine: e.Machine})
}

// decode checks the syntax, the keys and the types of the values.
func decode(path string, data []byte) (*file, error) {
	document, err := jsonc.Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; %s", path, err, syntaxAdvice(err.Error()))
	}
	f := &file{Port: defaultPort, RateLimit: defaultRateLimit, path: path, document: document}
	if err := f.checkShape(&document.Root, reflect.TypeFor[file](), ""); err != nil {
		return nil, err
	}
	return f, jsonc.Decode(&document.Root, f)
}

func syntaxAdvice(cause string) string {
	switch {
	case strings.Contains(cause, "unexpected EOF"):
		return "the file is empty or ends too soon, so restore the rest of it, or delete it and run `codehands init`"
	case strings.Contains(cause, "UTF-8"):
		return "save the file as UTF-8"
	case strings.Contains(cause, `\`) && strings.Contains(cause, "literal"):
		return `write a backslash in text as \\, or use / in a path`
	}
	return `look for a missing comma or bracket there; text needs straight double quotes, and comments start with //`
}

// faultAt reports a fault in the value that keys lead to, such as "workspaces", 2, "path".
func (f *file) faultAt(cause error, keys ...any) error {
	if cause == nil {
		return nil
	}
	value, name := &f.document.Root, ""
	for _, key := range keys {
		step := strings.NewReplacer("~", "~0", "/", "~1").Replace(fmt.Sprint(key))
		if inner := value.Find("/" + step); inner != nil {
			value, name = inner, childName(name, key)
		}
	}
	return f.fault(value, name, cause)
}

func childName(parent string, key any) string {
	if index, ok := key.(int); ok {
		return fmt.Sprintf("%s[%d]", parent, index)
	}
	return strings.TrimPrefix(fmt.Sprint(parent, ".", key), ".")
}
