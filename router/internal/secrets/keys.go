package secrets

import "bytes"

// A private key is masked line by line. Its lines are recognised as long runs
// of base64 next to a BEGIN or END marker, whatever stands between them: line
// ends, escapes, quotes, line numbers or the signs of a diff.
const (
	keyMarker   = "PRIVATE KEY"
	minKeyLine  = 40
	maxKeyGap   = 200  // between lines; the headers of an encrypted key fit
	maxKeyReach = 7000 // from a marker
)

func privateKeys(text []byte) []span {
	var spans []span
	for done, searched := 0, 0; ; {
		at := bytes.Index(text[searched:], []byte(keyMarker))
		if at < 0 {
			return spans
		}
		at += searched
		searched = at + len(keyMarker)
		var lines []span
		switch opening, start := markerAt(text, at); opening {
		case "BEGIN":
			lines = keyLines(text[:min(len(text), at+maxKeyReach)], searched, inDiff(text, start))
		case "END":
			from := keyStart(text, max(done, at-maxKeyReach), start)
			lines = keyLines(text[:searched], from, inDiff(text, start))
		}
		if len(lines) > 0 {
			if len(spans) == 0 || lines[0].start-done > maxKeyGap || lines[0].start > at {
				lines[0].kind = "private-key"
			}
			spans = append(spans, lines...)
			done = lines[len(lines)-1].end
			searched = max(searched, done)
		}
	}
}

// markerAt tells which marker holds the words at text[at], and where it starts.
func markerAt(text []byte, at int) (word string, start int) {
	from := max(0, at-len("-----BEGIN ENCRYPTED "))
	for _, word := range []string{"BEGIN", "END"} {
		if i := bytes.LastIndex(text[from:at], []byte("-----"+word+" ")); i >= 0 {
			return word, from + i
		}
	}
	return "", 0
}

// inDiff reports whether a marker is an added line, whose plus is not base64.
func inDiff(text []byte, marker int) bool {
	return marker > 0 && text[marker-1] == '+'
}

// keyStart walks back from an END marker over lines of a key whose BEGIN is out of view.
func keyStart(text []byte, floor, marker int) int {
	start, run := marker, 0
	for i := marker - 1; i >= floor && start-i-run < maxKeyGap && !hasPrefix(text[i:], "-----"); i-- {
		if !base64Std.has(text[i]) {
			run = 0
		} else if run++; run >= minKeyLine {
			start = i
		}
	}
	return start
}

func keyLines(text []byte, from int, diff bool) []span {
	var lines []span
	var short span // the best candidate for the last line
	for i, last := from, from; i < len(text) && i-last < maxKeyGap; {
		if hasPrefix(text[i:], "-----END") {
			break
		}
		n := base64Std.run(text[i:])
		if n == 0 || i > 0 && (text[i-1] == '\\' && text[i] != '/' || diff && text[i] == '+' && text[i-1] == '\n') {
			i++
			continue
		}
		if n >= minKeyLine && bytes.ContainsFunc(text[i:i+n], isUpper) {
			lines, short, last = append(lines, span{start: i, end: i + n}), span{}, i+n
		} else if len(lines) > 0 && short.end == 0 && isLastKeyLine(text, i, i+n) {
			short = span{start: i, end: i + n}
		}
		i += n
	}
	if short.end > 0 {
		lines = append(lines, short)
	}
	return lines
}

func isLastKeyLine(text []byte, start, end int) bool {
	endsLine := end == len(text) || class{}.with("\r\n\\\"'").has(text[end]) || hasPrefix(text[end:], "-----") || hasPrefix(text[end:], " -----")
	return (end-start)%4 == 0 && endsLine
}

// endsInsideKey reports whether more lines of a key may follow the text.
func endsInsideKey(text []byte) bool {
	at := bytes.LastIndex(text, []byte(keyMarker))
	if at < 0 {
		return false
	}
	word, _ := markerAt(text, at)
	if lines := keyLines(text, at, false); len(lines) > 0 {
		at = lines[len(lines)-1].end
	}
	lastLine := text[bytes.LastIndexByte(text, '\n')+1:]
	return word == "BEGIN" && len(text)-at < maxKeyGap && !bytes.HasSuffix(lastLine, []byte(" "))
}

// NeedsContext reports whether a line, seen alone, could be part of a private
// key. Only masking it with the lines around it can tell.
func NeedsContext(line []byte) bool {
	line = bytes.TrimSpace(line)
	for rest := line; len(rest) > 0; {
		n := base64Std.run(rest)
		if n >= minKeyLine || n == len(line) && n%4 == 0 && bytes.ContainsFunc(line, isUpper) {
			return true
		}
		rest = rest[min(n+1, len(rest)):]
	}
	return false
}
