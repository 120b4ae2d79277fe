package auth

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// forBrowsers gives a page its defences: no framing, no caching, no leak of its
// URL, and no form posted from another site.
func forBrowsers(handler http.HandlerFunc) http.Handler {
	var sameOrigin http.CrossOriginProtection
	return http.MaxBytesHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("X-Frame-Options", "DENY")
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("X-Robots-Tag", "noindex")
		header.Set("Cache-Control", "no-store")
		header.Set("Referrer-Policy", "same-origin") // with no-referrer, our own forms would post Origin: null
		switch {
		case sameOrigin.Check(r) != nil:
			showNotice(w, http.StatusForbidden, "Refused", "this form was sent from another site; open the page itself and answer there")
		case r.ParseForm() != nil:
			showNotice(w, http.StatusBadRequest, "Refused", fmt.Sprintf("this request is malformed or over %d bytes; go back and start again", maxBody))
		default:
			handler(w, r)
		}
	}), maxBody)
}

func render(w http.ResponseWriter, status int, body markup) {
	// There is no form-action: Chromium applies it to every redirect that follows
	// the post, and the client decides where those lead.
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; style-src %s; script-src %s; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'",
		sourceHash(style), sourceHash(consentScript)))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, string(pageView(body)))
}

// sourceHash names an inline style or script as a browser sees it, which is without carriage returns.
func sourceHash(source string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(source, "\r", "")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func showNotice(w http.ResponseWriter, status int, title, text string) {
	render(w, status, noticeView(title, text))
}
