package auth

import (
	"crypto/rand"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"sync"

	"codehands/router/approval"
)

//go:embed pages.html
var pagesSource string

var pages = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(template.FuncMap{
		"lines":    approval.Lines,
		"sentence": sentence,
	}).Parse(pagesSource))
})

// span is a stretch of a sentence: plain words, or a command that stood in backquotes.
type span struct {
	Text    string
	Command bool
}

// sentence prepares the text of an error for a page.
func sentence(text string) (spans []span) {
	for i, part := range strings.Split(strings.ToUpper(text[:1])+text[1:]+".", "`") {
		spans = append(spans, span{part, i%2 == 1})
	}
	return spans
}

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

func render(w http.ResponseWriter, status int, name string, page any) {
	nonce := rand.Text()
	// There is no form-action: Chromium applies it to every redirect that follows
	// the post, and the client decides where those lead.
	w.Header().Set("Content-Security-Policy", fmt.Sprintf(
		"default-src 'none'; style-src 'nonce-%[1]s'; script-src 'nonce-%[1]s'; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'", nonce))
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = pages().ExecuteTemplate(w, name, struct { // fails only if the browser has gone
		Nonce string
		Page  any
	}{nonce, page})
}

func showNotice(w http.ResponseWriter, status int, title, text string) {
	render(w, status, "notice", struct{ Title, Text string }{title, text})
}
