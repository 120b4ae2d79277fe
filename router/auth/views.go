package auth

import (
	_ "embed"
	"fmt"
	"html"
	"strings"

	"codehands/router/approval"
	"codehands/router/inert"
)

var (
	//go:embed page.css
	style string
	//go:embed consent.js
	consentScript string
)

// markup is HTML. Only constants and fill make it, so a string cannot become it by accident.
//
// html/template is not used because its reflection stops the linker from dropping
// unused methods anywhere, which adds megabytes of Tailscale to the router.
type markup string

// fill puts values in place of each %s, escaping all that are not markup. A %s
// may stand in text or inside a quoted attribute that is no URL.
func fill(format markup, values ...any) markup {
	for i, value := range values {
		if _, safe := value.(markup); !safe {
			values[i] = html.EscapeString(fmt.Sprint(value))
		}
	}
	return markup(fmt.Sprintf(string(format), values...))
}

func when(shown bool, part markup) markup {
	if shown {
		return part
	}
	return ""
}

func pageView(body markup) markup {
	return fill(`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>CodeHands</title>
<style>%s</style>
<header>CodeHands</header>
%s`, markup(style), body)
}

func consentView(asked authorization, ticket approval.Ticket, readOnly bool, problem string) markup {
	return fill(`<h1>Connect “%s”?</h1>
<p>It chose that name itself. Access goes to%s:</p>
<pre>%s</pre>
<p>Allow it only if you have just added this connector yourself.</p>
<form method="post">
  <input type="hidden" name="key" value="%s">
  <label><input type="radio" name="access" value="full"%s>Read, edit and run commands</label>
  <label><input type="radio" name="access" value="read-only"%s>Read only</label>
  %s
  <button name="answer" value="once" class="main">Allow</button>
  <button name="answer" value="no" formnovalidate>Deny</button>
  <p class="aside">Or, without the passphrase, run this on your computer:</p>
  <pre>codehands approve <b id="code">%s</b></pre>
  <noscript><button formnovalidate>I have run it</button></noscript>
</form>
<script>%s</script>`,
		inert.Exact(asked.name), when(asked.redirect.parsed.Scheme != "https", " a program on this device, at"), asked.redirect.origin(),
		ticket.Key, when(!readOnly, " checked"), when(readOnly, " checked"), passphraseView(problem), ticket.Code, markup(consentScript))
}

func approvalView(asked approval.Approval, problem string) markup {
	var requests strings.Builder
	for _, request := range asked.Requests {
		requests.WriteString(string(requestView(request)))
	}
	return fill(`%s
<form method="post">
  %s
  <button name="answer" value="once" class="main">Allow once</button>
  %s
  <button name="answer" value="no" formnovalidate>Deny</button>
</form>
<p class="aside">Or run <code>codehands approve %s</code> on your computer.</p>`,
		markup(requests.String()), passphraseView(problem), when(asked.HasRule(), `<button name="answer" value="always">Always allow</button>`), asked.ID)
}

func requestView(request approval.Request) markup {
	var facts markup
	for _, fact := range request.Facts() {
		facts += fill("<dt>%s</dt><dd>%s</dd>", fact.Label, strings.Join(fact.Lines, "\n"))
	}
	return fill("<h1>%s?</h1>\n<pre>%s</pre>\n<dl>%s</dl>\n", request.Kind.Title(), strings.Join(approval.Lines(request.Subject), "\n"), facts)
}

func passphraseView(problem string) markup {
	const field markup = `<label>Your passphrase
    <input type="password" name="passphrase" autocomplete="current-password" autocapitalize="none" required>
  </label>`
	if problem == "" {
		return field
	}
	return fill(`<p role="alert">%s</p>`, sentence(problem)) + field
}

func noticeView(title, text string) markup {
	return fill("<h1>%s</h1>\n<p>%s</p>", title, sentence(text))
}

// sentence shows the text of an error, with its backquoted commands as code.
func sentence(text string) (shown markup) {
	for i, part := range strings.Split(strings.ToUpper(text[:1])+text[1:]+".", "`") {
		shown += fill([]markup{"%s", "<code>%s</code>"}[i%2], part)
	}
	return shown
}
