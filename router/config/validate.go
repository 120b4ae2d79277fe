package config

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"codehands/policy/guard"
)

const (
	defaultPort      = 3100
	defaultRateLimit = 6000
	maxPort          = 65535
)

// globals checks and converts everything but the workspaces.
func (f *file) globals() (*Config, error) {
	c := &Config{
		BlockedCommands: f.BlockedCommands, DisabledTools: f.DisabledTools, Port: f.Port, Tunnel: f.Tunnel,
		AllowQueryToken: f.AllowQueryToken, RateLimit: f.RateLimit, StructuredContent: f.StructuredContent,
		Machines: f.Machines, MCPServers: f.MCPServers, Desktop: f.Desktop,
	}
	var badBinary, badURL error
	c.CodexBinary, badBinary = expand(f.CodexBinary)
	c.PublicURL, badURL = origin(f.PublicURL)
	faults := []error{
		f.faultAt(badBinary, "codexBinary"),
		f.faultAt(badURL, "publicUrl"),
		f.faultAt(checkPort(f.Port, 0), "port"),
		f.faultAt(unless(f.RateLimit >= 0, "must be the calls allowed a minute, or 0 for no limit"), "rateLimit"),
		f.faultAt(f.Tunnel.check(), "tunnel", "provider"),
		f.faultAt(unless(!strings.ContainsAny(f.Tunnel.Hostname, "/: "), `must be a bare name, such as "hands.example.com", with no https://`), "tunnel", "hostname"),
		f.checkSettings(f.settings),
	}
	for i, command := range f.BlockedCommands {
		faults = append(faults, f.faultAt(checkBlocked(command), "blockedCommands", i))
	}
	for _, name := range slices.Sorted(maps.Keys(f.Machines)) {
		faults = append(faults, f.faultAt(f.Machines[name].check(), "machines", name))
	}
	for _, name := range slices.Sorted(maps.Keys(f.MCPServers)) {
		faults = append(faults, f.faultAt(f.MCPServers[name].check(), "mcpServers", name))
	}
	for i, text := range f.EncryptedFileMarkers {
		marker, err := hex.DecodeString(strings.ReplaceAll(strings.TrimPrefix(text, "0x"), " ", ""))
		c.EncryptedFileMarkers = append(c.EncryptedFileMarkers, marker)
		faults = append(faults, f.faultAt(unless(err == nil && len(marker) > 0, `must be a file's first bytes in hex, such as "88 7d 1c"`), "encryptedFileMarkers", i))
	}
	return c, cmp.Or(faults...)
}

func (f *file) checkSettings(s settings, place ...any) error {
	var faults []error
	note := func(cause error, keys ...any) {
		faults = append(faults, f.faultAt(cause, slices.Concat(place, keys)...))
	}
	if s.Sandbox.Network != "" {
		note(oneOf(string(s.Sandbox.Network), string(NetworkAllowlist), string(NetworkOpen), string(NetworkNone)), "sandbox", "network")
	}
	for i, port := range s.Sandbox.HostPorts {
		note(checkPort(port, 1), "sandbox", "hostPorts", i)
	}
	for i, host := range s.AllowedHosts {
		note(unless(isHostPattern(host), `must be a bare host name, such as "api.example.com" or "*.example.com"`), "allowedHosts", i)
	}
	for i, rule := range s.AllowUnsandboxed {
		note(unless(strings.TrimSpace(rule) != "", `must be a command, such as "git push"`), "allowUnsandboxed", i)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		valid := name != "" && !strings.Contains(name, "=") && !strings.Contains(name+s.Env[name], "\x00")
		note(unless(valid, `cannot be set as a variable; write it as "NAME": "value"`), "env", name)
	}
	return cmp.Or(faults...)
}

// isHostPattern refuses what would never match, such as a URL, a list or "*example.com".
func isHostPattern(pattern string) bool {
	name, _, _ := strings.Cut(pattern, ":")
	return pattern != "" && !strings.ContainsAny(pattern, "/@, \t") && (name == "*" || !strings.Contains(strings.TrimPrefix(name, "*."), "*"))
}

func checkBlocked(command string) error {
	_, err := guard.Compile([]string{command})
	return err
}

func (t Tunnel) check() error {
	if t.Provider == "" && t.Hostname == "" && t.Args == nil {
		return nil
	}
	if t.Provider == "" {
		return errors.New(`needs a "provider": tailscale, cloudflared or ngrok`)
	}
	return oneOf(t.Provider, "tailscale", "cloudflared", "ngrok")
}

func (m Machine) check() error {
	return cmp.Or(
		unless((m.SSH == "") != (len(m.Command) == 0), `needs either "ssh": "user@host" or a "command" list, and not both`),
		unless(!strings.HasPrefix(m.SSH, "-") && !strings.ContainsAny(m.SSH, " \t\r\n"), `"ssh" must be only user@host; put options in "sshArgs"`),
	)
}

func (s MCPServer) check() error {
	switch {
	case (s.Command == "") == (s.URL == ""):
		return errors.New(`needs either a "command" or a "url", and not both`)
	case s.Type != "" && oneOf(s.Type, "stdio", "http", "streamable-http") != nil:
		return fmt.Errorf(`the type %q is not supported; use "stdio" or "http"`, s.Type)
	}
	_, web := webAddress(s.URL)
	return unless(s.URL == "" || web, `"url" must start with http:// or https://`)
}

// origin reduces a public address to its scheme and host. People often paste the whole MCP URL.
func origin(address string) (string, error) {
	if address == "" {
		return "", nil
	}
	parsed, web := webAddress(address)
	if !web || parsed.User != nil || parsed.RawQuery != "" || !slices.Contains([]string{"", "mcp"}, strings.Trim(parsed.Path, "/")) {
		return "", errors.New(`must be an address with no path, such as "https://hands.example.com"`)
	}
	host := strings.ToLower(parsed.Host)
	if parsed.Scheme == "https" {
		host = strings.TrimSuffix(host, ":443") // as browsers and connectors write it
	}
	return parsed.Scheme + "://" + host, nil
}

func webAddress(address string) (*url.URL, bool) {
	parsed, err := url.Parse(address)
	return parsed, err == nil && parsed.Hostname() != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

func checkPort(port, lowest int) error {
	return unless(lowest <= port && port <= maxPort, fmt.Sprintf("must be a port, from %d to %d", lowest, maxPort))
}

func oneOf(value string, choices ...string) error {
	if slices.Contains(choices, value) {
		return nil
	}
	return fmt.Errorf("unknown value %q; %s", value, Suggest(value, choices))
}

func unless(valid bool, complaint string) error {
	if valid {
		return nil
	}
	return errors.New(complaint)
}
