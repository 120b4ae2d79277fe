// Package approval holds the questions that only the owner may answer: whether
// a command may leave the sandbox, a host be reached, a connector sign in.
//
// Nothing here is reachable with an MCP credential. Answers arrive over the
// control socket or from a page that has checked the owner's passphrase.
package approval

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"codehands/policy/fault"
)

// Denied is the code of a call that the owner has refused.
const Denied fault.Code = "APPROVAL_DENIED"

// Kind is what a request asks for.
type Kind string

// The kinds of request. Each names what its Subject holds.
const (
	Command  Kind = "command"  // a command line, to run outside the sandbox
	Input    Kind = "input"    // text, to type into a job outside the sandbox
	HTTP     Kind = "http"     // a method and URL, to send from outside the sandbox
	Host     Kind = "host"     // a host beyond the allow-list
	Download Kind = "download" // a file that holds secrets
	Open     Kind = "open"     // a file, to open in its application
	Consent  Kind = "consent"  // the name that a connector gives itself; its detail is the redirect origin
)

// Title says what is asked, as the owner reads it.
func (k Kind) Title() string {
	switch k {
	case Command:
		return "Run outside the sandbox"
	case Input:
		return "Type into a job outside the sandbox"
	case HTTP:
		return "Send a request from outside the sandbox"
	case Host:
		return "Reach a host"
	case Download:
		return "Download a file that holds secrets"
	case Open:
		return "Open a file in its application"
	case Consent:
		return "Connect a client"
	}
	return string(k)
}

// ConfigKey names the list in the config that holds rules of this kind.
func (k Kind) ConfigKey() string {
	if k == Host {
		return "allowedHosts"
	}
	return "allowUnsandboxed"
}

// Request is one thing that needs the owner's leave. The owner sees every
// field, and an approval covers only a request that is equal in all of them.
type Request struct {
	Kind      Kind   `json:"kind"`
	Workspace string `json:"workspace,omitempty"` // its name
	Machine   string `json:"machine,omitempty"`
	Cwd       string `json:"cwd,omitempty"`
	Subject   string `json:"subject"`
	// Details is whatever else decides the effect: env, stdin, git hooks.
	Details []string `json:"details,omitempty"`
	// Rule is what "always" adds to the config; empty if no rule is narrow enough.
	Rule string `json:"rule,omitempty"`
}

type fingerprint [sha256.Size]byte

func (r Request) fields() []string {
	return append([]string{string(r.Kind), r.Workspace, r.Machine, r.Cwd, r.Subject, r.Rule}, r.Details...)
}

func (r Request) equal(other Request) bool { return slices.Equal(r.fields(), other.fields()) }

func (r Request) fingerprint() fingerprint {
	return sha256.Sum256(fmt.Appendf(nil, "%q", r.fields()))
}

// Approval is one question to the owner: the requests of one call.
type Approval struct {
	ID       string    `json:"id"`
	Requests []Request `json:"requests"`
	URL      string    `json:"url,omitempty"`
	Expires  time.Time `json:"expires"`
}

// IsConsent reports whether a connector is asking to sign in.
func (a Approval) IsConsent() bool { return a.Requests[0].Kind == Consent }

// HasRule reports whether "always" is a possible answer.
func (a Approval) HasRule() bool {
	return slices.ContainsFunc(a.Requests, func(r Request) bool { return r.Rule != "" })
}

// Answer is the owner's decision.
type Answer string

// The answers.
const (
	Once     Answer = "once"
	Always   Answer = "always"    // also saves the rules
	ReadOnly Answer = "read-only" // consent, without the right to change anything
	No       Answer = "no"
)
