package secrets

import (
	"bytes"
	"iter"
)

// MaskArguments masks a command line or URL for a log. Beyond what Mask does, it
// hides any value that a flag, variable, header or parameter names as secret.
func (m *Masker) MaskArguments(line string) string {
	text := m.Mask([]byte(line), "")
	var spans []span
	for _, value := range namedSecrets(text) {
		spans = append(spans, value)
	}
	return string(m.replace(text, 0, len(text), spans, ""))
}

// namedSecrets yields each name that introduces a secret, with that secret.
func namedSecrets(text []byte) iter.Seq2[span, span] {
	return func(yield func(name, value span) bool) {
		for i := 0; i < len(text); {
			name := span{start: i, end: i + base64URL.run(text[i:])}
			if name.end == i {
				i++
				continue
			}
			value := namedSecret(text, i, name.end)
			if value.end > value.start && text[value.start] != '$' && !hasPrefix(text[value.start:], placeholderStart) && !yield(name, value) {
				return
			}
			i = max(name.end, value.end)
		}
	}
}

// namedSecret returns the secret that the name at text[start:end] introduces, if any.
func namedSecret(text []byte, start, end int) span {
	rest, isFlag := text[end:], text[start] == '-'
	switch name := text[start:end]; {
	case hasPrefix(rest, "://"):
		return passwordAt(text, end+len("://"), "@")
	case (string(name) == "-u" || string(name) == "--user") && hasPrefix(rest, " "):
		return passwordAt(text, end+1, "")
	case hasPrefix(rest, "=") || isFlag && hasPrefix(rest, " ") && !hasPrefix(rest, " -"):
		if isSecretName(string(name)) {
			return valueAt(text, end+1)
		}
	case hasPrefix(rest, ":") || hasPrefix(rest, `":`):
		isHeader := bytes.Contains(name, []byte("-")) || hasWord(string(name), "authorization cookie")
		if (isHeader || rest[0] == '"') && isSecretName(string(name)) {
			from := end + bytes.IndexByte(rest, ':') + 1
			return valueAt(text, from+class{}.with(" ").run(text[from:]))
		}
	}
	return span{}
}

func valueAt(text []byte, from int) span {
	ends := " \t\r\n&;|\"'"
	if from < len(text) && (text[from] == '"' || text[from] == '\'') {
		ends, from = string(text[from]), from+1
	}
	for _, scheme := range []string{"Bearer ", "Basic ", "token "} {
		if hasPrefix(text[from:], scheme) {
			from += len(scheme)
		}
	}
	if n := bytes.IndexAny(text[from:], ends); n >= 0 {
		return span{start: from, end: from + n}
	}
	return span{start: from, end: len(text)}
}

// passwordAt finds the password of a user:password that is followed by ending.
func passwordAt(text []byte, from int, ending string) span {
	const maxUserinfo = 512
	pair := valueAt(text[:min(len(text), from+maxUserinfo)], from)
	userinfo := text[pair.start:pair.end]
	colon, end := bytes.IndexByte(userinfo, ':'), bytes.LastIndex(userinfo, []byte(ending))
	if colon < 0 || end < colon || bytes.ContainsAny(userinfo[:colon], "/[") {
		return span{}
	}
	return span{start: pair.start + colon + 1, end: pair.start + end}
}
