package auth

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

const (
	digestSize      = 16
	maxNameSize     = 60
	maxRedirects    = 10
	maxRedirectSize = 2000
)

type digest [digestSize]byte

func digestOf(text string) digest {
	sum := sha256.Sum256([]byte(text))
	return digest(sum[:digestSize])
}

// registration is all that is known of a client before the owner has let it in.
//
// It is not stored: it is the client's id. Anyone may register anything, so an id
// needs no signature, and altering one only makes a client that holds no consent.
// Strangers thus fill no disk and displace no one, and a restart forgets nobody.
type registration struct {
	name      string
	secret    digest // zero for a public client
	redirects []digest
	unread    bool // a published client whose document is out of reach
}

// allows reports whether a code may be sent to target.
func (c registration) allows(target redirect) bool {
	return slices.Contains(c.redirects, target.digest()) || c.unread && target.familiar()
}

func newRegistration(name string, redirectURIs []string) registration {
	printable := strings.Map(func(char rune) rune {
		if unicode.IsPrint(char) {
			return char
		}
		return unicode.ReplacementChar
	}, strings.TrimSpace(name))
	shortened := strings.ToValidUTF8(printable[:min(len(printable), maxNameSize)], "")
	client := registration{name: cmp.Or(strings.TrimSpace(shortened), "Unnamed client")}
	for _, uri := range redirectURIs {
		if redirect, ok := parseRedirect(uri); ok {
			client.redirects = append(client.redirects, redirect.digest())
		}
	}
	return client
}

// id is the number of redirects, the digests of the secret and of each redirect, and the name.
func (c registration) id() string {
	packed := append([]byte{byte(len(c.redirects))}, c.secret[:]...)
	for _, redirect := range c.redirects {
		packed = append(packed, redirect[:]...)
	}
	return base64.RawURLEncoding.EncodeToString(append(packed, c.name...))
}

func parseClientID(id string) (registration, bool) {
	packed, err := base64.RawURLEncoding.DecodeString(id)
	if err != nil || len(packed) == 0 {
		return registration{}, false
	}
	count := int(packed[0])
	nameStart := 1 + (1+count)*digestSize
	if count == 0 || count > maxRedirects || len(packed) < nameStart {
		return registration{}, false
	}
	client := newRegistration(string(packed[nameStart:]), nil)
	client.secret = digest(packed[1:])
	for redirect := range slices.Chunk(packed[1+digestSize:nameStart], digestSize) {
		client.redirects = append(client.redirects, digest(redirect))
	}
	return client, client.id() == id
}

// redirect is an address to which a code may be sent.
type redirect struct {
	uri    string
	parsed *url.URL
}

// parseRedirect accepts HTTPS, HTTP on loopback, and an application's own scheme.
func parseRedirect(uri string) (redirect, bool) {
	// Without these characters, a browser and the consent page agree on the host.
	unclear := func(char rune) bool { return char <= ' ' || char > '~' || char == '\\' || char == '#' }
	parsed, err := url.Parse(uri)
	if err != nil || len(uri) > maxRedirectSize || strings.ContainsFunc(uri, unclear) ||
		strings.ContainsFunc(parsed.Host, unclear) || parsed.User != nil || parsed.Opaque != "" {
		return redirect{}, false
	}
	switch parsed.Scheme {
	case "https":
		return redirect{uri, parsed}, parsed.Hostname() != ""
	case "http":
		return redirect{uri, parsed}, isLoopback(parsed)
	case "", "javascript", "vbscript", "data", "blob", "file", "about", "ftp", "ws", "wss":
		return redirect{}, false
	}
	return redirect{uri, parsed}, true
}

// digest covers the exact address, but for the port of a loopback one: a native
// client takes whichever is free (RFC 8252).
func (r redirect) digest() digest {
	if r.parsed.Scheme != "http" {
		return digestOf(r.uri)
	}
	portless := *r.parsed
	portless.Host = portless.Hostname()
	return digestOf(portless.String())
}

// familiar reports whether the address is the owner's own device or a known connector.
func (r redirect) familiar() bool {
	return r.parsed.Scheme == "http" || r.parsed.Scheme == "https" && slices.Contains(publishers(), r.parsed.Host)
}

func (r redirect) origin() string { return r.parsed.Scheme + "://" + r.parsed.Host }

// with adds the parameters of a response to those that the address has.
func (r redirect) with(params url.Values) string {
	if strings.Contains(r.uri, "?") {
		return r.uri + "&" + params.Encode()
	}
	return r.uri + "?" + params.Encode()
}
