package window

import (
	"bytes"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"codehands/policy/fault"
)

func plain(maxChars, room int) View {
	return View{
		MaxChars: maxChars,
		Claim:    func(want int) int { return min(want, room) },
	}
}

func open(t rapid.TB, stored []byte, small bool) *Text {
	t.Helper()
	text, err := Open(bytes.NewReader(stored), int64(len(stored)), "")
	if err != nil {
		t.Fatal(err)
	}
	text.small = small // false takes the path of a huge file
	return text
}

// anyText draws a text, stored in any way that a byte order mark declares.
func anyText(t *rapid.T) (string, *Text) {
	pieces := []string{"a", "word ", "\n", "\n", "\r\n", "é", "語", "😀", "\t", `"`, "\x1b", "\u0a0a"}
	form := rapid.SampledFrom([]string{"utf-8", "bom", "utf-16", "utf-16be", "legacy"}).Draw(t, "form")
	if form == "legacy" {
		pieces = append(pieces, "\xe9", "\x80")
	}
	content := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 60).Draw(t, "pieces"), "")
	stored := []byte(content)
	switch form {
	case "bom":
		stored = []byte("\xef\xbb\xbf" + content)
	case "utf-16":
		stored, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(stored)
	case "utf-16be":
		stored, _ = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes(stored)
	}
	return content, open(t, stored, rapid.Bool().Draw(t, "small"))
}

func TestPagesJoinToTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, text := anyText(t)
		view := plain(rapid.IntRange(1, 30).Draw(t, "maxChars"), rapid.IntRange(0, 40).Draw(t, "room"))
		maxBytes := rapid.IntRange(1, 40).Draw(t, "maxBytes")
		var joined string
		page, err := text.Lines(0, 0, false, view)
		for err == nil {
			if utf8.RuneCountInString(page.Content) > view.MaxChars {
				t.Fatalf("%q is over %d characters", page.Content, view.MaxChars)
			}
			if utf8.ValidString(page.Content) != (page.ValidUTF8 == nil) || utf8.ValidString(content) && page.ValidUTF8 != nil {
				t.Fatalf("%q is split or wrongly labelled", page.Content)
			}
			if joined += page.Content; page.EOF {
				break
			}
			if page.NextFromLine != 0 {
				page, err = text.Lines(page.NextFromLine, 0, false, view)
			} else {
				page, err = text.FileBytes(page.NextOffset, maxBytes, view)
			}
		}
		if err != nil || joined != content {
			t.Fatalf("joined to %q, %v; want %q", joined, err, content)
		}
	})
}

func TestAnyRangeGivesThoseLines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, text := anyText(t)
		from, to := rapid.IntRange(-12, 12).Draw(t, "from"), rapid.IntRange(-12, 12).Draw(t, "to")
		page, err := text.Lines(from, to, false, plain(1000, math.MaxInt))
		if from*to > 0 && to < from {
			if !fault.Is(err, fault.InvalidArgument) {
				t.Fatalf("a backward range gave %v", err)
			}
			return
		}
		var want string
		lines := slices.Collect(strings.Lines(content))
		for i, line := range lines {
			if i+1 >= fromStart(from, len(lines)) && (to == 0 || i+1 <= fromStart(to, len(lines))) {
				want += line
			}
		}
		if err != nil || page.Content != want || page.Truncated {
			t.Fatalf("got %+v, %v; want %q", page, err, want)
		}
		if page.TotalLines != nil && *page.TotalLines != len(lines) {
			t.Fatalf("counted %d of %d lines", *page.TotalLines, len(lines))
		}
	})
}

func TestOffsetsOfTheCallersOwnChoosingJoinToo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, text := anyText(t)
		step, joined := rapid.IntRange(7, 20).Draw(t, "step"), ""
		for offset := 0; offset < len(text.Head); offset += step {
			page, err := text.FileBytes(int64(offset), step, plain(1000, 1000))
			if err != nil {
				t.Fatal(err)
			}
			joined += page.Content
		}
		if joined != content {
			t.Fatalf("joined to %q, want %q", joined, content)
		}
	})
}

func TestOffsetsCountTheFilesOwnBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		_, text := anyText(t)
		covered := int64(0)
		for page := (Page{}); !page.EOF; covered = page.End {
			page, _ = text.FileBytes(page.NextOffset, 5, plain(100, 100))
			stored := text.Head[*page.Offset:][:*page.ReturnedBytes]
			if page.Start != covered || page.Content != string(text.Encoding.Decode(stored)) || (page.End == int64(len(text.Head))) != page.EOF {
				t.Fatalf("after %d of %d bytes came %+v", covered, len(text.Head), page)
			}
		}
	})
}

func TestAnOffsetInTheDecodedTextFindsItsCharacter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		content, text := anyText(t)
		at := runeStart([]byte(content), rapid.IntRange(0, len(content)).Draw(t, "at"))
		if page, err := text.Bytes(int64(at), 1000, plain(1000, 10_000)); err != nil || page.Content != content[at:] {
			t.Fatalf("got %q, %v; want %q", page.Content, err, content[at:])
		}
	})
}

func TestPagesOfANamedOrDamagedEncodingJoin(t *testing.T) {
	for name, stored := range map[string]string{
		"shift_jis": "\x93\xfa\x96\x7b\n\x93 \x8c\xea", "windows-1252": "caf\xe9\n\x80", "utf-16le": "a\x00\x00\xd8b\x00\n\x00c",
	} {
		text, err := Open(strings.NewReader(stored), int64(len(stored)), name)
		var joined string
		for page := (Page{}); err == nil && !page.EOF; joined += page.Content {
			page, err = text.FileBytes(page.NextOffset, 1, plain(100, 100))
		}
		if want := string(text.Encoding.Decode([]byte(stored))); err != nil || joined != want {
			t.Errorf("%s: joined to %q, %v; want %q", name, joined, err, want)
		}
	}
}

func TestLineNumbers(t *testing.T) {
	page, err := open(t, []byte("a\nb\r\nc"), true).Lines(-2, 0, true, plain(100, 100))
	if want := "2\tb\r\n3\tc"; err != nil || page.Content != want {
		t.Errorf("got %q, %v; want %q", page.Content, err, want)
	}
}

func TestMaskSeesItsMarginOnBothSides(t *testing.T) {
	view := plain(2, 100)
	view.Margin = 50
	view.Mask = func(text []byte, from, to int) []byte {
		if from < view.Margin || len(text)-to < view.Margin {
			t.Errorf("[%d:%d] of %d bytes lacks context", from, to, len(text))
		}
		return []byte("masked")
	}
	page, err := open(t, bytes.Repeat([]byte("😀"), 500), false).Bytes(1003, 100, view)
	if err != nil || page.Content != "masked" {
		t.Errorf("got %q, %v", page.Content, err)
	}
}

// endlessLog is a file of identical lines that takes no memory.
type endlessLog struct{ read int }

const logLine = "fifteen letters\n"

func (l *endlessLog) ReadAt(p []byte, offset int64) (int, error) {
	for i := range p {
		p[i] = logLine[(offset+int64(i))%int64(len(logLine))]
	}
	l.read += len(p)
	return len(p), nil
}

func TestAHugeFileCostsOnlyWhatIsAskedFor(t *testing.T) {
	log := &endlessLog{}
	text, err := Open(log, 2<<30, "")
	if err != nil {
		t.Fatal(err)
	}
	head, _ := text.Lines(0, 0, false, plain(20_000, 60_000))
	tail, _ := text.Lines(-20, 0, false, plain(20_000, 60_000))
	if head.NextFromLine != 1251 || tail.Content != strings.Repeat(logLine, 20) || !tail.EOF || log.read > 1<<20 {
		t.Errorf("head ends at %d, tail is %q, and %d bytes were read", head.NextFromLine, tail.Content, log.read)
	}

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	deep, _ := text.Lines(1_000_000, 1_000_000, false, plain(20_000, 60_000))
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; deep.Start != 15_999_984 || allocated > 2*block {
		t.Errorf("a deep line starts at %d and took %d bytes", deep.Start, allocated)
	}
}

type brokenFile struct{}

func (brokenFile) ReadAt([]byte, int64) (int, error) { return 0, io.ErrClosedPipe }

func TestAFailedReadIsNotAnEmptyFile(t *testing.T) {
	if _, err := Open(brokenFile{}, 10, ""); err == nil {
		t.Error("no error")
	}
}

func TestListPagesJoinToTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		entries := rapid.SliceOf(rapid.String()).Draw(t, "entries")
		claim := plain(0, rapid.IntRange(0, 50).Draw(t, "room")).Claim
		var joined []string
		for page, next := []string(nil), 0; ; {
			page, next = List(entries, next, claim, Weight)
			if joined = append(joined, page...); next == 0 {
				break
			}
		}
		if !slices.Equal(joined, entries) {
			t.Fatalf("joined to %q", joined)
		}
	})
}

type tallyingReader struct {
	*strings.Reader
	asked int
}

func (r *tallyingReader) ReadAt(buffer []byte, offset int64) (int, error) {
	r.asked += len(buffer)
	return r.Reader.ReadAt(buffer, offset)
}

func TestAFewLinesOfALargeFileFetchLittle(t *testing.T) {
	for width, most := range map[int]int{30: 2000, 1000: 90_000} {
		line := strings.Repeat("x", width) + "\n"
		file := &tallyingReader{Reader: strings.NewReader(strings.Repeat(line, 2*smallFile/width))}
		text, _ := Open(file, file.Size(), "")
		file.asked = 0
		page, err := text.Lines(1, 10, false, View{MaxChars: 20_000, Claim: func(want int) int { return want }})
		if err != nil || page.Content != strings.Repeat(line, 10) || page.EOF || file.asked > most {
			t.Errorf("lines of %d: fetched %d bytes for a page of %d, %v", width, file.asked, len(page.Content), err)
		}
	}
}
