package router

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// origins are the addresses at which the core is meant to be reached, such as
// "http://127.0.0.1:3100". Public is empty without a tunnel or publicUrl.
type origins struct{ local, public string }

// best is the origin for links that the owner may open on another device.
func (o origins) best() string { return cmp.Or(o.public, o.local) }

// acceptsHost stops DNS rebinding. Only the name counts, so forwarded ports work.
func (o origins) acceptsHost(host string) bool {
	name := hostName(host)
	public, err := url.Parse(o.public)
	return isLoopbackName(name) || err == nil && name != "" && strings.EqualFold(name, public.Hostname())
}

// acceptsOrigin stops other sites' pages, those of a local dev server included.
func (o origins) acceptsOrigin(origin, host string) bool {
	if origin == "" {
		return true
	}
	if page, err := url.Parse(origin); err == nil && page.Scheme == "http" && isLoopbackName(page.Hostname()) {
		target := url.URL{Host: host}
		return isLoopbackName(target.Hostname()) && page.Port() == target.Port()
	}
	connectors := []string{"https://chatgpt.com", "https://claude.ai", "https://claude.com"}
	return o.public != "" && (strings.EqualFold(origin, o.public) || slices.Contains(connectors, origin))
}

func hostName(host string) string { return (&url.URL{Host: host}).Hostname() }

func isLoopbackName(name string) bool {
	return name == "127.0.0.1" || name == "::1" || strings.EqualFold(name, "localhost")
}
