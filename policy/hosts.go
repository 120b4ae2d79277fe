package policy

import (
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// HostAllowed reports whether one of the patterns covers host and port. A
// pattern is a name or address, "*.name" for everything below a name, or "*",
// each with an optional ":port".
func HostAllowed(patterns []string, host string, port int) bool {
	host = plainHost(host)
	return !IsLoopback(host) && slices.ContainsFunc(patterns, func(pattern string) bool {
		if _, err := netip.ParseAddr(pattern); err == nil {
			return plainHost(pattern) == host
		}
		allowed := url.URL{Host: pattern}
		if allowed.Port() != "" && allowed.Port() != strconv.Itoa(port) {
			return false
		}
		name := plainHost(allowed.Hostname())
		return name == host || name == "*" || strings.HasPrefix(name, "*.") && strings.HasSuffix(host, name[1:])
	})
}

// IsLoopback reports whether host is a spelling of the machine itself, which
// commands reach only through sandbox.hostPorts.
func IsLoopback(host string) bool {
	host = plainHost(host)
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback() || address.Unmap().IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func plainHost(host string) string {
	return strings.TrimSuffix(strings.ToLower(strings.Trim(host, "[]")), ".")
}

// Registries is what commands need of the network to install packages.
type Registries struct {
	Hosts     []string // patterns for HostAllowed
	HostPorts []int    // mirrors on the machine's own loopback
}

// downloadHosts lists where an index sends its clients for the packages themselves.
var downloadHosts = map[string][]string{
	"pypi.org":        {"files.pythonhosted.org"},
	"index.crates.io": {"static.crates.io"},
	"rubygems.org":    {"index.rubygems.org"},
}

// Add allows the registry at address. Anything but an HTTP URL is ignored.
func (r *Registries) Add(address string) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || strings.Contains(parsed.Host, "*") {
		return
	}
	if !IsLoopback(parsed.Hostname()) {
		r.Hosts = append(append(r.Hosts, parsed.Host), downloadHosts[parsed.Host]...)
	} else if port, err := strconv.Atoi(parsed.Port()); err == nil && !slices.Contains(r.HostPorts, port) {
		r.HostPorts = append(r.HostPorts, port)
	}
}

// WithoutCredentials removes the user, password and query from every URL in a
// list such as GOPROXY, keeping the separators.
func WithoutCredentials(list string) string {
	for _, address := range SplitAddresses(list) {
		if parsed, err := url.Parse(address); err == nil && (parsed.User != nil || parsed.RawQuery != "") {
			parsed.User, parsed.RawQuery = nil, ""
			list = strings.Replace(list, address, parsed.String(), 1)
		} else if err != nil {
			list = strings.Replace(list, address, "", 1)
		}
	}
	return list
}

// SplitAddresses splits a list of URLs at commas, bars and white space.
func SplitAddresses(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",| \t\r\n", r) })
}

// IsPlainHost reports whether host, taken as a pattern, covers only itself.
func IsPlainHost(host string) bool { return host != "" && !strings.Contains(host, "*") }
