package secrets

import (
	"bytes"
	"net/url"
	"strings"
	"sync"
)

// maxSecretBytes keeps any secret, with its label, well inside Margin.
const maxSecretBytes = 6000

// A class is a set of ASCII characters.
type class struct{ low, high uint64 }

func (c class) has(b byte) bool {
	if b < 64 {
		return c.low>>b&1 != 0
	}
	return c.high>>(b-64)&1 != 0
}

func (c class) with(characters string) class {
	for _, b := range []byte(characters) {
		c.low, c.high = c.low|1<<b, c.high|1<<(b-64)
	}
	return c
}

// run returns how many bytes at the start of text are in the class.
func (c class) run(text []byte) int {
	n := 0
	for n < len(text) && c.has(text[n]) {
		n++
	}
	return n
}

var (
	upperOrDigit = class{}.with("ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789")
	alphanumeric = upperOrDigit.with("abcdefghijklmnopqrstuvwxyz")
	base64Std    = alphanumeric.with("+/=")
	base64URL    = alphanumeric.with("-_")
)

// A shape is a kind of token: a fixed prefix and a run of certain characters.
type shape struct {
	kind, prefix string
	body         class
	min, max     int                    // of the body; no maximum when 0
	label        bool                   // the prefix only announces the secret
	accepts      func(body []byte) bool // optional
	trim         func(body []byte) int  // optional: where in a labelled body the secret starts
}

var shapes = sync.OnceValue(func() []shape {
	var all []shape
	add := func(s shape, prefixes string) {
		for s.prefix = range strings.SplitSeq(prefixes, "|") {
			all = append(all, s)
		}
	}
	dotted := base64URL.with(".")
	add(shape{kind: "codehands-token", body: upperOrDigit, min: 40}, "codehands_")
	add(shape{kind: "github-token", body: alphanumeric, min: 30}, "ghp_|gho_|ghu_|ghs_|ghr_")
	add(shape{kind: "github-token", body: base64URL, min: 40}, "github_pat_")
	add(shape{kind: "gitlab-token", body: base64URL, min: 20}, "glpat-|glrt-|gldt-")
	add(shape{kind: "api-key", body: base64URL, min: 20, accepts: isNotWords}, "sk-|xai-|gsk_|pplx-")
	add(shape{kind: "stripe-key", body: alphanumeric, min: 16}, "sk_live_|sk_test_|rk_live_|rk_test_|whsec_")
	add(shape{kind: "slack-token", body: base64URL, min: 20}, "xoxb-|xoxp-|xoxa-|xoxr-|xoxs-|xapp-")
	add(shape{kind: "slack-webhook", body: alphanumeric.with("/"), min: 40, label: true}, "hooks.slack.com/services/")
	add(shape{kind: "aws-key", body: upperOrDigit, min: 16, max: 16}, "AKIA|ASIA")
	add(shape{kind: "aws-secret", body: base64Std, min: 40, max: 40, label: true}, "secret_access_key|SECRET_ACCESS_KEY|SecretAccessKey")
	add(shape{kind: "azure-key", body: base64Std, min: 40, label: true}, "AccountKey")
	add(shape{kind: "google-key", body: base64URL, min: 35, max: 35}, "AIza")
	add(shape{kind: "google-token", body: base64URL, min: 24}, "GOCSPX-|ya29.")
	add(shape{kind: "npm-token", body: alphanumeric, min: 36}, "npm_")
	add(shape{kind: "npm-token", body: base64Std.with("-_."), min: 20, label: true, accepts: looksRandom}, "_authToken")
	add(shape{kind: "pypi-token", body: base64URL, min: 50}, "pypi-AgE")
	add(shape{kind: "service-token", body: alphanumeric, min: 30}, "hf_|dop_v1_|shpat_|lin_api_|sbp_|ntn_")
	add(shape{kind: "service-token", body: base64URL, min: 24, accepts: isNotWords}, "tskey-|dckr_pat_|hvs.")
	add(shape{kind: "sendgrid-key", body: dotted, min: 66, max: 66}, "SG.")
	add(shape{kind: "private-key", body: upperOrDigit, min: 58}, "AGE-SECRET-KEY-1")
	add(shape{kind: "jwt", body: dotted, min: 40, accepts: isJWT}, "eyJ")
	add(shape{kind: "bearer-token", body: dotted.with("+/="), min: 24, label: true, accepts: looksRandom}, "Bearer ")
	add(shape{kind: "url-password", body: dotted.with(":%!*+=~^&$"), min: 9, label: true, accepts: hasPassword, trim: passwordStart}, "://")
	return all
})

// read returns the bounds of the body, if the shape's prefix stands at text[i].
func (s *shape) read(text []byte, i int) (start, end int, ok bool) {
	const distinctPrefix, maxGap = 8, 8
	if !hasPrefix(text[i:], s.prefix) || !s.label && len(s.prefix) < distinctPrefix && !startsWord(text, i) {
		return 0, 0, false
	}
	start = i + len(s.prefix)
	if s.label && s.prefix != "://" {
		start += class{}.with(` =:"'`).run(text[start:min(len(text), start+maxGap)])
	}
	return start, start + s.body.run(text[start:min(len(text), start+maxSecretBytes)]), true
}

func (s *shape) fits(text []byte, start, end int) bool {
	if end-start < s.min || s.prefix == "://" && !hasPrefix(text[end:], "@") {
		return false
	}
	if s.max > 0 && (end-start > s.max || end < len(text) && alphanumeric.has(text[end])) {
		return false
	}
	return s.accepts == nil || s.accepts(text[start:end])
}

// startsWord allows for the escapes that end in a letter: \n, %3D and colour codes.
func startsWord(text []byte, i int) bool {
	if i == 0 || !alphanumeric.has(text[i-1]) {
		return true
	}
	return i >= 2 && text[i-2] == '\\' || i >= 3 && text[i-3] == '%' ||
		(text[i-1] == 'm' || text[i-1] == 'K') && bytes.IndexByte(text[max(0, i-12):i], 0x1b) >= 0
}

// isNotWords tells a key from a name such as sk-learn-for-beginners.
func isNotWords(body []byte) bool {
	const longerThanAWord = 16
	for rest := body; len(rest) > 0; {
		n := alphanumeric.run(rest)
		if n >= longerThanAWord {
			return true
		}
		rest = rest[min(n+1, len(rest)):]
	}
	return hasDigit(body) && bytes.ContainsFunc(body, isUpper)
}

func looksRandom(body []byte) bool { return hasDigit(body) && isNotWords(body) }

func isJWT(body []byte) bool {
	return bytes.Count(body, []byte(".")) >= 2 && bytes.Contains(body, []byte(".ey"))
}

func passwordStart(userinfo []byte) int { return bytes.IndexByte(userinfo, ':') + 1 }

// hasPassword leaves examples such as user:password and user:$PASS alone.
func hasPassword(userinfo []byte) bool {
	start := passwordStart(userinfo)
	password := string(userinfo[start:])
	if decoded, err := url.PathUnescape(password); err == nil {
		password = decoded
	}
	return start > 0 && len(password) >= 8 && password[0] != '$' && hasDigit([]byte(password)) && strings.ContainsFunc(password, isLetter)
}

func hasDigit(text []byte) bool { return bytes.ContainsAny(text, "0123456789") }
func isUpper(r rune) bool       { return 'A' <= r && r <= 'Z' }
func isLower(r rune) bool       { return 'a' <= r && r <= 'z' }
func isLetter(r rune) bool      { return isUpper(r) || isLower(r) }
