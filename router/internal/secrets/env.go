package secrets

import (
	"bytes"
	"net/url"
	"slices"
	"strings"
)

// maxValues bounds what one masker learns. Beyond it the oldest are forgotten.
const maxValues = 10_000

const maxNamedFiles = 16 // in one command

// A value is a learnt secret. One that could be an ordinary word, such as
// "postgres", is masked only between the lead and trail that it was found with.
type value struct {
	text        string
	lead, trail int
}

// IsEnvFile reports whether a path names a .env file that holds real values.
func IsEnvFile(path string) bool {
	name := strings.ToLower(path[strings.LastIndexAny(path, `/\`)+1:])
	if name != ".envrc" && name != ".dev.vars" && !strings.HasPrefix(name, ".env.") && !strings.HasPrefix(name, ".env-") && !strings.HasSuffix(name, ".env") {
		return false
	}
	return !hasWord(name, "example sample template dist defaults schema tpl")
}

// EnvFilesIn returns the words of a command that look like paths of .env files.
func EnvFilesIn(command string) (paths []string) {
	for word := range strings.FieldsFuncSeq(command, func(r rune) bool { return strings.ContainsRune(" \t\n;|&<>()'\"`=,", r) }) {
		if len(paths) < maxNamedFiles && IsEnvFile(word) {
			paths = append(paths, word)
		}
	}
	return paths
}

// Learn adds the secret values in the text of a .env file, or of a diff of one.
// Values stay known when the file changes: old output and diffs still hold them.
func (m *Masker) Learn(envFile []byte) { m.add(envValues(envFile)) }

func envValues(envFile []byte) (found []value) {
	for rest := strings.ReplaceAll(strings.TrimPrefix(string(envFile), "\ufeff"), "\r", "\n"); rest != ""; {
		var setting assignment
		setting, rest = readAssignment(rest)
		found = append(found, setting.secrets()...)
		// Some loaders take any # in a bare value for the start of a comment.
		if before, _, cut := strings.Cut(setting.text, "#"); cut && !setting.quoted && isDistinctive(before) {
			setting.text = before
			found = append(found, setting.secrets()...)
		}
	}
	return found
}

// LearnVariables adds the secret values among variables or headers from the config.
func (m *Masker) LearnVariables(variables map[string]string) {
	var found []value
	for name, text := range variables {
		found = append(found, assignment{name: name, lead: name + "=", text: strings.TrimPrefix(text, "Bearer ")}.secrets()...)
	}
	m.add(found)
}

func (m *Masker) add(found []value) {
	if len(found) == 0 {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	before := m.index.Load().values
	values := slices.Clip(before[m.inherited:])
	known := make(map[value]bool, len(values))
	for _, v := range values {
		known[v] = true
	}
	for _, v := range found {
		v.text = v.text[:min(len(v.text), maxSecretBytes)]
		if !known[v] && len(v.text) >= 4 && !HasPlaceholder([]byte(v.text)) {
			known[v] = true
			v.text = strings.Clone(v.text)
			values = append(values, v)
		}
	}
	if m.inherited+len(values) == len(before) {
		return
	}
	// A value that is met again counts as new, so that those in use are the last to be forgotten.
	inherited := slices.DeleteFunc(slices.Clone(before[:m.inherited]), func(v value) bool { return known[v] })
	excess := max(0, len(inherited)+len(values)-maxValues)
	m.inherited = max(0, len(inherited)-excess)
	m.index.Store(newIndex(append(inherited, values...)[excess:]))
	if m.store != nil {
		go m.save()
	}
}

type assignment struct {
	name   string
	lead   string // as written, from the name to the value
	text   string
	quoted bool
}

// readAssignment reads one NAME=value, commented out or not. Any other line gives nothing.
// It always goes on at the next line, since a stray quote must not hide the settings up to the next one.
func readAssignment(text string) (assignment, string) {
	line, rest, _ := strings.Cut(text, "\n")
	start := strings.TrimLeft(line, " \t#+-")
	if exported, ok := strings.CutPrefix(start, "export"); ok && strings.IndexAny(exported, " \t") == 0 {
		start = strings.TrimLeft(exported, " \t")
	}
	nameEnd := base64URL.with(".").run([]byte(start))
	after := strings.TrimLeft(start[nameEnd:], " \t")
	if nameEnd == 0 || !strings.HasPrefix(after, "=") && (!strings.HasPrefix(after, ": ") || strings.Contains(line[:len(line)-len(start)], "#")) {
		return assignment{}, rest
	}
	raw := strings.TrimLeft(after[1:], " \t")
	setting := assignment{name: start[:nameEnd], lead: start[:len(start)-len(raw)]}
	if raw != "" && strings.Contains("\"'`", raw[:1]) {
		quoted := text[len(line)-len(raw)+1:]
		setting.lead += raw[:1]
		if end := closingQuote(quoted, raw[0]); end >= 0 {
			setting.text, setting.quoted = quoted[:end], true
			return setting, rest
		}
		raw = raw[1:] // a search shows a value's first line alone, and must give the same placeholder
	}
	raw, _, _ = strings.Cut(raw, " #")
	raw, _, _ = strings.Cut(raw, "\t#")
	setting.text = strings.TrimSpace(raw)
	return setting, rest
}

func closingQuote(text string, quote byte) int {
	for i := 0; i < min(len(text), 2*maxSecretBytes); i++ {
		switch {
		case text[i] == '\\' && quote == '"':
			i++
		case text[i] == quote:
			return i
		}
	}
	return -1
}

// A value is also printed as a loader reads it, and as JSON (Go's included), a shell and a URL hold it.
var spellings = []func(string) string{
	strings.Clone,
	strings.NewReplacer(`\"`, `"`, `\\`, `\`, `\$`, `$`).Replace,
	strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace,
	strings.NewReplacer(`"`, `\"`, `\`, `\\`, "&", `\u0026`, "<", `\u003c`, ">", `\u003e`).Replace,
	strings.NewReplacer(`"`, `\"`, `\`, `\\`, `$`, `\$`, "`", "\\`").Replace,
	url.QueryEscape,
	func(text string) string { return asJavaScriptEscapes.Replace(url.QueryEscape(text)) },
}

var asJavaScriptEscapes = strings.NewReplacer("+", "%20", "%21", "!", "%27", "'", "%28", "(", "%29", ")", "%2A", "*")

// separators stand between a name and its value when a shell, YAML, Node.js, JSON or Python prints the environment.
var separators = []string{`=`, `="`, `='`, `: `, `: "`, `: '`, `":"`, `": "`, `': '`}

func (a assignment) secrets() (values []value) {
	if reference, fallback, ok := strings.Cut(a.text, ":-"); ok && strings.HasPrefix(reference, "${") && strings.IndexByte(fallback, '}') == len(fallback)-1 {
		a.lead, a.text = a.lead+reference+":-", strings.TrimSuffix(fallback, "}")
	}
	scheme, address, isURL := strings.Cut(a.text, "://")
	if isURL = isURL && !strings.ContainsAny(a.text, " \n"); isURL {
		values = a.secretsInURL(address)
	} else if strings.Contains(a.text, "@tcp(") { // the MySQL driver for Go takes no scheme
		values = a.secretsInURL(a.text)
	}
	switch {
	case isStandIn(a.text):
		return values
	case strings.Contains(a.text, keyMarker): // grep shows a key's lines without its markers
		for _, line := range privateKeys([]byte(a.text)) {
			if text := a.text[line.start:line.end]; isDistinctive(text) {
				values = append(values, value{text: text})
			}
		}
		return values
	case isSecretName(a.name) && (!isURL || strings.Contains(scheme, "{")): // JSON that holds a URL is no URL
	case hasWord(a.name, "public publishable id sha hash commit version path dir file"), !isRandomText(a.text):
		return append(values, a.secretsInSettings()...)
	}
	for line := range strings.Lines(a.text) {
		if line = strings.TrimRight(line, "\r\n"); isDistinctive(line) {
			for _, spelling := range spellings {
				values = append(values, value{text: spelling(line)})
			}
		} else if line == a.text {
			values = append(values, value{text: a.lead + line, lead: len(a.lead)})
			for _, separator := range separators {
				values = append(values, value{text: a.name + separator + line, lead: len(a.name + separator)})
			}
		}
	}
	return values
}

// secretsInSettings finds what a connection string, a list of flags or JSON names as secret.
func (a assignment) secretsInSettings() (values []value) {
	for name, found := range namedSecrets([]byte(a.text[:min(len(a.text), maxSecretBytes)])) {
		setting := assignment{name: a.text[name.start:name.end], lead: a.text[name.start:found.start], text: a.text[found.start:found.end]}
		values = append(values, setting.secrets()...)
	}
	return values
}

// secretsInURL finds the password, keys in the query, and the unguessable part of a webhook.
func (a assignment) secretsInURL(address string) []value {
	var values []value
	if userinfo, _, ok := strings.CutLast(address, "@"); ok {
		user, password, found := strings.Cut(userinfo, ":")
		switch {
		case !found && looksRandom([]byte(user)) && !strings.Contains(user, "/"):
			values = append(values, value{text: user})
		case isStandIn(password):
		case isDistinctive(password):
			decoded, _ := url.PathUnescape(password) // what does not decode is not used decoded
			values = append(values, value{text: password}, value{text: decoded})
		default:
			values = append(values, value{text: user + ":" + password + "@", lead: len(user) + 1, trail: 1})
		}
	}
	address, query, _ := strings.Cut(address, "?")
	for pair := range strings.SplitSeq(query, "&") {
		if name, text, _ := strings.Cut(pair, "="); !strings.Contains(text, "://") {
			values = append(values, assignment{name: name, lead: name + "=", text: text}.secrets()...)
		}
	}
	if last := address[strings.LastIndexByte(address, '/')+1:]; isRandomText(last) || hasWord(a.name, "webhook") && looksRandom([]byte(last)) {
		values = append(values, value{text: last})
	}
	return values
}

// isSecretName judges the name of a variable, flag or header.
func isSecretName(name string) bool {
	lower := strings.ToLower(name)
	lastWord := lower[strings.LastIndexAny(lower, "_-.")+1:]
	if hasWord(lastWord, "path file dir url uri name id ttl length size type prefix header enabled algorithm expiry stdin") || hasWord(lower, "public publishable") {
		return false
	}
	return hasWord(lower, "key token pass dbpass pw salt pin pat credential credentials authorization cookie") || lastWord == "auth" || strings.HasSuffix(lower, "_pwd") ||
		slices.ContainsFunc([]string{"secret", "password", "passwd", "passphrase", "apikey", "accesskey", "privatekey"}, func(part string) bool { return strings.Contains(lower, part) }) ||
		strings.HasSuffix(lower, "token") || strings.HasSuffix(name, "Key") || strings.HasSuffix(name, "Pass")
}

// hasWord reports whether a word of the name is in the space-separated list.
func hasWord(name, list string) bool {
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), func(r rune) bool { return !isLower(r) }) {
		if strings.Contains(" "+list+" ", " "+word+" ") {
			return true
		}
	}
	return false
}

// isStandIn spots settings, references and the blanks of a template.
func isStandIn(text string) bool {
	lower := strings.ToLower(text)
	isReference := strings.HasPrefix(text, "${") || strings.HasPrefix(text, "$(") || strings.HasPrefix(text, "$") && strings.ToUpper(text) == text
	isBlank := strings.HasPrefix(text, "<") && strings.HasSuffix(text, ">") || strings.HasPrefix(lower, "your-") || strings.HasPrefix(lower, "your_") || strings.Trim(lower, "x.*") == ""
	isSmallNumber := len(text) < 4 && strings.Trim(text, "0123456789") == ""
	return isReference || isBlank || isSmallNumber || slices.Contains([]string{"true", "false", "null", "none", "yes", "no", "on", "off", "changeme", "todo"}, lower)
}

// isDistinctive reports whether text is unlikely to occur in code by chance.
func isDistinctive(text string) bool {
	mixed := strings.ContainsAny(text, "0123456789!@#$%^&*") && strings.ContainsFunc(text, isLetter)
	return len(text) >= 12 || len(text) >= 8 && mixed
}

// isRandomText spots a generated key under a name that does not give it away. Hashes have one case only.
func isRandomText(text string) bool {
	body := []byte(text)
	return len(body) >= 20 && body[0] != '/' && base64Std.with("-_").run(body) == len(body) &&
		hasDigit(body) && bytes.ContainsFunc(body, isUpper) && bytes.ContainsFunc(body, isLower) && isNotWords(bytes.ToLower(body))
}
