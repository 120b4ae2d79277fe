package patchhelper

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"codehands/execclient/codex/codextest"
	"codehands/policy/fault"
)

// folder maps a file's name to its bytes.
type folder map[string]string

// byCodex applies a patch with the pinned Codex's own engine.
func byCodex(t *testing.T, files folder, patch string) (folder, error) {
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	command := exec.CommandContext(t.Context(), codextest.Binary(t), "--codex-run-as-apply-patch", patch)
	command.Dir, command.Env = dir, []string{"HOME=" + dir}
	if output, err := command.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("%w: %s", err, output)
	}
	entries, err := os.ReadDir(dir)
	result := folder{}
	for _, entry := range entries {
		content, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		result[entry.Name()] = string(content)
	}
	return result, err
}

func byUs(files folder, patch string) (folder, error) {
	parts, err := Parse(patch, math.MaxInt)
	result := maps.Clone(files)
	for _, part := range parts {
		text, encoding, err := Open([]byte(result[part.Path]), "")
		if err != nil {
			return nil, err
		}
		changed, _, err := part.Apply(string(text))
		if err != nil && part.Operation != Delete {
			return nil, err
		}
		raw, _ := encoding.Encode([]byte(changed))
		delete(result, part.Path)
		switch part.Operation {
		case Add:
			result[part.Path] = part.Content
		case Update:
			result[part.Path] = string(raw)
		case Move:
			result[part.MovePath] = string(raw)
		case Delete:
		}
	}
	return result, err
}

// author writes files, and patches for them with the slips that models make.
type author struct{ *rand.Rand }

func (a author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }

func (a author) line() string {
	if a.IntN(4) == 0 {
		return a.pick("", "}", "  return")
	}
	return a.pick("", "  ", "    ") + a.pick("call", "it\u2019s", "a \u2013 b", "語", "+x", "@@ y", "*** z") + fmt.Sprint(a.IntN(60)) + a.pick("", "", " ")
}

func (a author) quote(line string) string {
	switch a.IntN(40) {
	case 0, 1:
		return strings.TrimSpace(line)
	case 2, 3:
		return line + "  "
	case 4, 5:
		return strings.NewReplacer("\u2019", "'", "\u2013", "-").Replace(line)
	case 6:
		return a.pick(line, line+"?")
	}
	return line
}

func (a author) hunks(lines []string) string {
	var out strings.Builder
	for at := a.IntN(len(lines)); at < len(lines); at += a.IntN(8) {
		if a.IntN(3) == 0 && at+1 < len(lines) && !isBlank(lines[at]) {
			out.WriteString("@@ " + strings.TrimSpace(lines[at]) + lf)
			at += 1 + a.IntN(min(3, len(lines)-at-1))
		} else {
			out.WriteString("@@\n")
		}
		for end := min(at+1+a.IntN(5), len(lines)); at < end; at++ {
			out.WriteString(a.pick("", "", "+"+a.line()+lf))
			if sign := a.pick(" ", " ", "-"); lines[at] == "" && sign == " " {
				out.WriteString(a.pick("\n", " \n"))
			} else {
				out.WriteString(sign + a.quote(lines[at]) + lf)
			}
		}
		out.WriteString(a.pick("", "+"+a.line()+lf))
		if at == len(lines) {
			out.WriteString(a.pick("", eofMarker+lf, lf))
		}
	}
	return out.String() + a.pick("", "", "", "@@\n+appended\n")
}

func (a author) example() (folder, string) {
	files, patch := folder{}, beginMarker+lf
	for i := range 1 + a.IntN(2) {
		name, lines := fmt.Sprintf("file %d.txt", i), make([]string, 1+a.IntN(20))
		for j := range lines {
			lines[j] = a.line()
		}
		switch a.IntN(8) {
		case 0:
			patch += addMarker + " " + name + lf + prefixed("+", lines)
			continue
		case 1:
			patch += deleteMarker + " " + name + lf
		default:
			patch += updateMarker + " " + name + lf + a.pick("", "", "", moveMarker+" moved "+name+lf) + a.hunks(lines)
		}
		files[name] = withEnding(prefixed("", lines), a.pick(lf, crlf))
	}
	return files, patch + endMarker + a.pick("", lf)
}

func TestSameBytesAsCodex(t *testing.T) {
	const examples = 200
	applied, ambiguous := 0, 0
	for seed := range uint64(examples) {
		files, patch := author{rand.New(rand.NewPCG(seed, 1))}.example()
		theirs, theirErr := byCodex(t, files, patch)
		ours, err := byUs(files, patch)
		switch {
		case fault.Is(err, AmbiguousMatch):
			ambiguous++
		case (err == nil) != (theirErr == nil):
			t.Errorf("seed %d: we say %v, Codex says %v\n%q\n%s", seed, err, theirErr, files, patch)
		case err == nil:
			applied++
			if diff := cmp.Diff(theirs, ours); diff != "" {
				t.Errorf("seed %d: -Codex +ours\n%s\n%q\n%s", seed, diff, files, patch)
			}
		}
	}
	t.Logf("of %d patches, both applied %d, and we refused %d as ambiguous", examples, applied, ambiguous)
	if applied < examples*2/3 {
		t.Error("too few patches applied for the comparison to mean much")
	}
}

// Both sides of each difference are pinned, so that an upgrade of Codex shows which still hold.
func TestWhereWeDifferFromCodex(t *testing.T) {
	const refused = "(refused)"
	for _, c := range []struct{ name, text, hunks, codex, ours string }{
		{"no final newline", "a\nb", "-a\n+c\n", "c\nb\n", "c\nb"},
		{"a byte order mark", utf8Mark + "a\n", "-a\n+b\n", refused, utf8Mark + "b\n"},
		{"not UTF-8", "\xe9\na\n", "-a\n+b\n", refused, "\xe9\nb\n"},
		{"UTF-16", utf16LEMark + "a\x00", "-a\n+b\n", refused, utf16LEMark + "b\x00"},
		{"mixed endings", "a\nb\r\n", " b\n+c\n", "a\nb\r\nc\n", "a\nb\r\nc\r\n"},
		{"two places", "a\na\n", "-a\n+b\n", "b\na\n", refused},
		{"adding at an anchor", "a\nb\n", "@@ a\n+c\n", "a\nb\nc\n", "a\nc\nb\n"},
		{"spaces for tabs", "\ta\n", "-    a\n+    b\n", "    b\n", "\tb\n"},
		{"part of a line as an anchor", "a b\nc\n", "@@ a\n-c\n", refused, "a b\n"},
		{"the anchor again as context", "a\nb\n", "@@ a\n a\n-b\n", refused, "a\n"},
		{"a move with no hunk", "a\n", "*** Move to: f\n", refused, "a\n"},
		{"nested anchors", "a\nb\nc\n", "@@ a\n@@ b\n-c\n", refused, "a\nb\n"},
	} {
		outcome := func(files folder, err error) string {
			if err != nil {
				return refused
			}
			return files["f"]
		}
		files, patch := folder{"f": c.text}, codexPatch(c.hunks)
		if got := []string{outcome(byCodex(t, files, patch)), outcome(byUs(files, patch))}; !slices.Equal(got, []string{c.codex, c.ours}) {
			t.Errorf("%s: Codex and we give %q, want %q and %q", c.name, got, c.codex, c.ours)
		}
	}
}
