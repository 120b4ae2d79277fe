package jobs

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"codehands/policy/fault"
	"codehands/router/internal/regex"
)

const secret = "hunter2-s3cr3t"

// oneSecret is the smallest Masker that obeys the contract.
type oneSecret struct{}

func (oneSecret) MaskWindow(text []byte, from, to int, _ string) []byte {
	var masked []byte
	for at := max(0, from-len(secret)); at < to; at++ {
		switch {
		case bytes.HasPrefix(text[at:], []byte(secret)):
			if at >= from {
				masked = append(masked, "<masked>"...)
			}
			at += len(secret) - 1
		case at >= from:
			masked = append(masked, text[at])
		}
	}
	return masked
}

func (oneSecret) Holdback(tail []byte) int {
	for length := len(secret) - 1; length > 0; length-- {
		if bytes.HasSuffix(tail, []byte(secret[:length])) {
			return length
		}
	}
	return 0
}

func smallLimits() limits {
	return limits{fileBytes: 128 << 10, jobBytes: 2 << 20, totalBytes: 5 << 20, open: 4, kept: 5, released: 3, retention: time.Hour}
}

func openTable(t *testing.T, dir string, limits limits) *Table {
	t.Helper()
	table := open(dir, limits)
	t.Cleanup(table.Close)
	return table
}

func begin(t rapid.TB, table *Table) Reader {
	t.Helper()
	job, err := table.Add(Spec{Command: "demo"}, nil, "control")
	if err != nil {
		t.Fatal(err)
	}
	return job.Reader(oneSecret{})
}

func newReader(t *testing.T) Reader { return begin(t, openTable(t, t.TempDir(), smallLimits())) }

func (r Reader) print(text string) Reader {
	for chunk := range slices.Chunk([]byte(text), 8<<10) {
		r.Write(Stdout, chunk)
	}
	return r
}

func (r Reader) exit() Reader {
	r.Exit(0)
	r.Close("")
	return r
}

func (r Reader) ask(query Query) string {
	var text strings.Builder
	for more := true; more; {
		page := r.Read(context.Background(), query)
		for _, chunk := range page.Chunks {
			text.WriteString(chunk.Text)
		}
		query.AfterSeq, more = page.NextAfterSeq, page.More
	}
	return text.String()
}

func (r Reader) all() string { return r.ask(Query{MaxBytes: 60_000}) }

func numbered(from, to int) string {
	var text strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprintf(&text, "line %d\n", i)
	}
	return text.String()
}

func TestCleaning(t *testing.T) {
	for raw, want := range map[string]string{
		"1%\r50%\r100%\n\x1b[32mok\x1b[0m\n":   "100%\nok\n",
		"a\r\nb\r\r\n":                         "a\nb\n",
		"last frame\r":                         "last frame",
		"old\x1b[2K\x1b[1Gnew":                 "new",
		"\x1b]0;title\atext\a":                 "text",
		"\x1b]8;;http://x\x1b\\link":           "link",
		"wait |\b/\b語\bdone":                   "wait done",
		"a\n\b\bb":                             "a\nb",
		"\x1b]never ends":                      "]never ends",
		"\xca\xfd\xbe\xdd ok":                  "\uFFFD ok",
		"Icon\r\x00next\x00":                   "Icon\x00next\x00",
		"cut \xe8\xaa":                         "cut \uFFFD",
		"tab\tand\x00nul and Ð\u009b stay put": "tab\tand\x00nul and Ð\u009b stay put",
	} {
		job := newReader(t).print(raw).exit()
		if got := job.all(); got != want {
			t.Errorf("%q became %q, want %q", raw, got, want)
		}
		if noted := strings.Contains(strings.Join(job.Notes(), ""), "not UTF-8"); noted == utf8.ValidString(raw) {
			t.Errorf("%q has notes %q", raw, job.Notes())
		}
	}
}

func TestWideTextIsNarrowedAndMasked(t *testing.T) {
	little := func(text string) (wide string) {
		for _, letter := range text {
			wide += string([]byte{byte(letter), byte(letter >> 8)})
		}
		return wide
	}
	big := func(text string) string { return "\x00" + strings.TrimSuffix(little(text), "\x00") }
	const line, masked, names = "clé=" + secret + "\r\nok\r\n", "clé=<masked>\nok\n", "./a\x00./b\x00c\x00d\x00e\x00"
	for raw, want := range map[string]string{
		little(line):                      masked,
		big(line):                         masked,
		little(line)[1:]:                  masked[1:],
		"plain " + little(secret) + names: "plain <masked>" + names,
		big(line) + "été\n" + names:       masked + "été\n" + names,
		little(little(secret)):            "<masked>",
		"\xff\n" + names:                  "\uFFFD\n" + names,
		"a\x00b\x00\x00\x00\x00\x00c\x00": "a\x00b\x00\x00\x00\x00\x00c\x00",
	} {
		for _, size := range []int{1, 2, 3, len(raw)} {
			job := newReader(t)
			for chunk := range slices.Chunk([]byte(raw), size) {
				job.Write(Stdout, chunk)
				job.End()
			}
			got, noted := job.exit().all(), strings.Contains(strings.Join(job.Notes(), ""), "UTF-16")
			if got != want || noted != (strings.Count(raw, "\x00") > strings.Count(want, "\x00")) {
				t.Errorf("%q in chunks of %d became %q, with notes %q", raw, size, got, job.Notes())
			}
		}
	}
	for _, raw := range []string{"\xff\xfe" + little("é\r\n"), "\xfe\xff" + big("é\r\n")} {
		if got := newReader(t).print(raw + raw + names).exit().all(); got != "é\né\n"+names {
			t.Errorf("%q twice became %q", raw, got)
		}
	}
}

func TestOverwrittenTextIsNoted(t *testing.T) {
	for raw, want := range map[string]int{"one\rtwo\rthree\r": 1, "one\r\ntwo\r\r\n": 0, "\rone\n\rtwo\r": 0} {
		dir := t.TempDir()
		table := openTable(t, dir, smallLimits())
		begin(t, table).print(raw).exit().Keep()
		table.background.Wait()
		if notes := openTable(t, dir, smallLimits()).List()[0].Notes(); len(notes) != want {
			t.Errorf("%q has notes %q", raw, notes)
		}
	}
}

func FuzzCleaner(f *testing.F) {
	f.Add([]byte("a\x1b[31m語\r\nb\rc\x1b]0;t\a\bd"), 3)
	f.Add([]byte("a\x00b\x00c\x00d\x00e\x00f\x00gh\x00\x00\x00\x00i\x00"), 0)
	f.Fuzz(func(t *testing.T, raw []byte, size int) {
		var whole, pieces cleaner
		whole.write(raw)
		whole.finish()
		for chunk := range slices.Chunk(raw, 1+size&7) {
			pieces.write(chunk)
		}
		pieces.finish()
		if !utf8.Valid(pieces.buffer) || bytes.ContainsAny(pieces.buffer, "\x1b\r\b\a") {
			t.Fatalf("%q is not clean", pieces.buffer)
		}
		if !pieces.NotUTF8 && !bytes.Equal(whole.buffer, pieces.buffer) {
			t.Fatalf("whole %q, in pieces %q", whole.buffer, pieces.buffer)
		}
	})
}

// Whatever the chunks, page sizes and moments of reading, pages join to the
// masked whole, and reading again from any seq gives the same rest.
func TestPagesJoinToTheWhole(t *testing.T) {
	table := openTable(t, t.TempDir(), smallLimits())
	word := rapid.SampledFrom([]string{"a", "語", "🙂", "\n", secret, "hunter", strings.Repeat("語 filler\n", 6000)})
	rapid.Check(t, func(t *rapid.T) {
		job := begin(t, table)
		defer table.Remove(job.Job)
		defer job.Close("")
		var want, unsent [2]string
		for _, stream := range streams {
			unsent[stream] = strings.Join(rapid.SliceOfN(word, 0, 12).Draw(t, "text"), "")
			want[stream] = strings.ReplaceAll(unsent[stream], secret, "<masked>")
		}
		var chunks []Chunk
		var seq int64
		read := func(size int) bool {
			page := job.Read(context.Background(), Query{AfterSeq: seq, MaxBytes: size})
			chunks, seq = append(chunks, page.Chunks...), page.NextAfterSeq
			return page.More
		}
		size := rapid.SampledFrom([]int{1, 2, 5, 11, 8192, 60_000})
		for unsent != [2]string{} {
			stream := rapid.SampledFrom(streams[:]).Draw(t, "stream")
			length := min(size.Draw(t, "write"), len(unsent[stream]))
			job.Write(stream, []byte(unsent[stream][:length]))
			unsent[stream] = unsent[stream][length:]
			if rapid.Bool().Draw(t, "read") {
				read(size.Draw(t, "page"))
			}
		}
		job.exit()
		for more := true; more; {
			more = read(size.Draw(t, "page"))
		}
		got, rest, again := map[string]string{}, "", rapid.IntRange(0, len(chunks)).Draw(t, "again")
		for i, chunk := range chunks {
			if !utf8.ValidString(chunk.Text) {
				t.Fatalf("chunk %d splits a character", i)
			}
			if got[chunk.Stream] += chunk.Text; i > again {
				rest += chunk.Text
			}
		}
		if got["stdout"] != want[Stdout] || got["stderr"] != want[Stderr] {
			t.Fatalf("got %.200q, want %.200q", got, want)
		}
		if again < len(chunks) && job.ask(Query{AfterSeq: chunks[again].Seq, MaxBytes: 60_000}) != rest {
			t.Fatalf("a second reading after seq %d differs", chunks[again].Seq)
		}
	})
}

func TestSummaryIsAStartAndAnEnd(t *testing.T) {
	table := openTable(t, t.TempDir(), smallLimits())
	marker := regexp.MustCompile(`\n\[… \d+ bytes left out; process_read has them after seq (\d+),.*\n`)
	rapid.Check(t, func(t *rapid.T) {
		raw := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "語", "\n", secret}), 0, 60).Draw(t, "text"), "")
		want, limit := strings.ReplaceAll(raw, secret, "<masked>"), rapid.IntRange(0, 200).Draw(t, "limit")
		job := begin(t, table).print(raw).exit()
		defer table.Remove(job.Job)
		summary := job.Summarise(limit, 0)
		parts := marker.Split(summary.Text[Stdout], -1)
		head, tail := parts[0], parts[len(parts)-1]
		cut := summary.Truncated[Stdout]
		if cut != (len(parts) == 2) || cut && utf8.RuneCountInString(want) <= limit || !cut && (head != want || len(raw) > 4*limit) {
			t.Fatalf("summary %+v of %q", summary, want)
		}
		if !strings.HasPrefix(want, head) || !strings.HasSuffix(want, tail) || !utf8.ValidString(summary.Text[Stdout]) {
			t.Fatalf("%q and %q are not the ends of %q", head, tail, want)
		}
	})
}

func TestHighlightsFindTheFailureAmongNoise(t *testing.T) {
	var noise strings.Builder
	for i := range 500 {
		fmt.Fprintf(&noise, "retry %c%c failed, going on\nok src/errors/error_test.go %d\n0 errors\n", 'a'+i%26, 'a'+i/26, i)
	}
	failure := "TypeError: bad token <masked>"
	job := newReader(t).print(numbered(1, 5000) + noise.String() + "TypeError: bad token " + secret + "\n" + numbered(1, 25000)).exit()
	got := job.Summarise(2000, 0).Highlights
	if len(got) != maxHighlights || got[len(got)-1] != failure || strings.Contains(strings.Join(got, "\n"), "errors") {
		t.Errorf("highlights are %q", got)
	}
}

func pattern(source string) *regex.Pattern {
	compiled, _ := regex.Compile("(?m)", source)
	return compiled
}

func TestACostlyGrepThatIsCutShortSkipsNothing(t *testing.T) {
	job := newReader(t).print(numbered(1, 9)).exit()
	query := Query{MaxBytes: 1000, Grep: pattern(`.{0,300}5`)}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	page := job.Read(ended, query)
	if query.AfterSeq = page.NextAfterSeq; !page.More || job.ask(query) != "line 5\n" {
		t.Errorf("got %+v", page)
	}
}

func TestGrepAndTail(t *testing.T) {
	job := newReader(t).print(numbered(1, 40000) + "key " + secret + " used\n" + strings.Repeat("x", 5000) + "needle\nend").exit()
	for _, test := range []struct {
		grep string
		tail int
		want string
	}{
		{`^line 3999\d$`, 0, numbered(39990, 39999)},
		{`^line`, 2, numbered(39999, 40000)},
		{`key`, 0, "key <masked> used\n"},
		{`hunter`, 0, ""},
		{`needle`, 0, "…" + strings.Repeat("x", longestLine-len("needle")) + "needle\n"},
		{``, 1, "end"},
	} {
		query := Query{MaxBytes: 150, TailLines: test.tail}
		if test.grep != "" {
			query.Grep = pattern(test.grep)
		}
		if got := job.ask(query); got != test.want {
			t.Errorf("grep %q, tail %d: got %q, want %q", test.grep, test.tail, got, test.want)
		}
	}
}

func TestTailCrossesStreams(t *testing.T) {
	job := newReader(t).print("1\n2\n")
	job.Write(Stderr, []byte("3\n"))
	if got := job.print("4\n").ask(Query{MaxBytes: 1000, TailLines: 3}); got != "2\n3\n4\n" {
		t.Errorf("got %q", got)
	}
}

func TestWaitFor(t *testing.T) {
	job := newReader(t).print("ready\n")
	seq := job.End()
	go func() {
		job.print("1%\r").print("2%\r").print(secret + "\n" + numbered(1, 60000) + "rea").print("dy now").exit()
	}()
	if !job.WaitFor(t.Context(), seq, pattern(`ready now`), "") {
		t.Error("the pattern was missed")
	}
	if job.WaitFor(t.Context(), seq, pattern(`ready\n|hunter`), "") {
		t.Error("matched a secret, or output from before the seq")
	}
	if strings.Contains(job.all(), "%") {
		t.Error("waiting collected progress frames")
	}
}

func TestEchoIsNotAnAnswer(t *testing.T) {
	for shown, want := range map[string]string{
		`say("do`:                         "",
		"say(\"done\")\n>>> nex":          ">>> nex",
		"say(\"done\")\ndone\n>>> next\n": "done\n>>> ",
		"no echo: done":                   "no echo: done",
	} {
		if got := withoutEcho([]byte(shown), "say(\"done\")\nnext\n"); string(got) != want {
			t.Errorf("%q became %q, want %q", shown, got, want)
		}
	}
}

func TestShownFrameIsNeverTakenBack(t *testing.T) {
	job := newReader(t).print("10%")
	job.End()
	if got := job.print("\r20%\r30%").all(); got != "10%\n30%" {
		t.Errorf("got %q", got)
	}
}

func TestExitDoesNotWaitForOpenOutput(t *testing.T) {
	job := newReader(t).print("done\n")
	job.Exit(0)
	if !job.WaitForExit(t.Context()) || job.State().Closed() {
		t.Errorf("state is %+v", job.State())
	}
}

func TestShortJobsNeverTouchTheDisk(t *testing.T) {
	dir := t.TempDir()
	table := openTable(t, dir, smallLimits())
	for range 10 {
		table.Release(begin(t, table).print("hello\n").exit().Job)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 || len(table.List()) != 3 {
		t.Errorf("%d files and %d jobs remain", len(entries), len(table.List()))
	}
}

func TestFloodKeepsStartAndEndInFlatMemory(t *testing.T) {
	job := newReader(t).print("start ")
	block := strings.Repeat("語"+secret, 60_000)
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	for range 40 {
		job.print(block)
	}
	runtime.GC()
	runtime.ReadMemStats(&after)
	if grown := int64(after.HeapAlloc) - int64(before.HeapAlloc); grown > 2<<20 {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	got := job.print(" end").exit().all()
	rest := strings.NewReplacer("語", "", "<masked>", "").Replace(got)
	if !regexp.MustCompile(`^start \n\[… \d+ bytes were not kept …\]\n end$`).MatchString(rest) {
		t.Errorf("besides the filler there is %.200q", rest)
	}
	if limits := smallLimits(); job.onDisk() > limits.jobBytes+3*limits.fileBytes || job.onDisk() < limits.jobBytes {
		t.Errorf("%d bytes are on the disk", job.onDisk())
	}
}

func TestEndlessSwitchingKeepsFewMarks(t *testing.T) {
	job := newReader(t)
	for range 100_000 {
		job.Write(Stdout, []byte("o\n"))
		job.Write(Stderr, []byte("e\n"))
	}
	if got := job.exit().all(); len(job.order) > 2*exactMarks || len(got) != 400_000 || !strings.HasPrefix(got, "o\ne\no\ne\n") {
		t.Errorf("%d marks for %d bytes", len(job.order), len(got))
	}
}

func TestUnwritableDiskKeepsTheEndAndSaysSo(t *testing.T) {
	job := begin(t, openTable(t, os.DevNull, smallLimits())).print(numbered(1, 50000)).exit()
	if got := job.all(); !strings.Contains(got, "not kept") || !strings.HasSuffix(got, numbered(49000, 50000)) || len(job.Notes()) != 1 {
		t.Errorf("got %.100q with notes %q", got, job.Notes())
	}
}

func TestKeptJobsSurviveARestart(t *testing.T) {
	dir := t.TempDir()
	first := openTable(t, dir, smallLimits())
	ended, running := begin(t, first).print(numbered(1, 50000)), begin(t, first).print("serving\n")
	ended.Keep()
	running.Keep()
	ended.Write(Stderr, []byte("oops"))
	ended.Exit(3)
	ended.Close("")
	first.background.Wait()

	jobs := openTable(t, dir, smallLimits()).List()
	if len(jobs) != 2 {
		t.Fatalf("%d jobs were restored", len(jobs))
	}
	if jobs[0].Reader(oneSecret{}).all() != numbered(1, 50000)+"oops" || *jobs[0].State().ExitCode != 3 {
		t.Errorf("the ended job came back as %+v", jobs[0].State())
	}
	if jobs[1].Reader(oneSecret{}).all() != "serving\n" || jobs[1].State().Lost == "" {
		t.Errorf("the running job came back as %+v", jobs[1].State())
	}
}

func TestOldJobsMakeRoom(t *testing.T) {
	expired := smallLimits()
	expired.retention = 0
	for name, test := range map[string]struct {
		limits     limits
		size, want int
	}{
		"count": {smallLimits(), 10, 5},
		"bytes": {smallLimits(), 2 << 20, 2},
		"age":   {expired, 10, 0},
	} {
		dir := t.TempDir()
		table := openTable(t, dir, test.limits)
		var last Reader
		for range 7 {
			last = begin(t, table).print(strings.Repeat("x", test.size)).exit()
			last.Keep()
			table.background.Wait()
		}
		entries, _ := os.ReadDir(dir)
		if _, err := table.Get(last.ID); len(table.List()) != test.want || len(entries) != test.want || (err == nil) != (test.want > 0) {
			t.Errorf("by %s: %d jobs and %d folders remain; the newest: %v", name, len(table.List()), len(entries), err)
		}
	}
}

func TestOnlyALostJobGivesUpItsControl(t *testing.T) {
	table := openTable(t, t.TempDir(), smallLimits())
	exited, lost, running := begin(t, table).exit(), begin(t, table), begin(t, table)
	lost.Close("its executor stopped")
	table.Close()
	if exited.Control() == nil || lost.Control() != nil || running.Control() == nil {
		t.Errorf("exited: %v, lost: %v, still to be ended: %v", exited.Control(), lost.Control(), running.Control())
	}
}

func TestTooManyRunning(t *testing.T) {
	table := openTable(t, t.TempDir(), smallLimits())
	for range smallLimits().open {
		begin(t, table)
	}
	if _, err := table.Add(Spec{}, nil, nil); !fault.Is(err, fault.LimitReached) {
		t.Errorf("got %v", err)
	}
	table.List()[0].Close("gone")
	begin(t, table)
}
