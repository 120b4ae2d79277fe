package audit

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"codehands/router/state"
)

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func open(tb testing.TB, dir state.Dir) *Log {
	log, err := Open(dir)
	check(tb, err)
	tb.Cleanup(func() { log.Close() })
	return log
}

func wantSteps(t *testing.T, records []Record, want ...int) {
	t.Helper()
	var got []int
	for _, record := range records {
		got = append(got, record.Step)
	}
	if !slices.Equal(got, want) {
		t.Errorf("steps = %v, want %v", got, want)
	}
}

func TestARecordIsOnePrivateLine(t *testing.T) {
	dir := state.Dir(t.TempDir())
	want := Record{Time: time.Now(), Duration: 5, Transport: "http", Tool: "process_run",
		Actions: []Action{{Kind: "run", Subject: "a\n{\"v\":1}", ExitCode: new(0)}}}
	check(t, open(t, dir).Write(want))
	got, _, err := Tail(dir, 9)
	check(t, err)
	if diff := cmp.Diff([]Record{want}, got); diff != "" {
		t.Error(diff)
	}
	if info, _ := os.Stat(Path(dir)); runtime.GOOS != "windows" && info.Mode() != state.FileMode {
		t.Errorf("mode = %v", info.Mode())
	}
}

func TestFormatOneIsReadAndWrittenUnchanged(t *testing.T) {
	const stored = `{"v":1,"time":"2026-03-04T05:06:07.5Z","durationNs":1500000,"transport":"http","client":"Claude","caller":"c1",` +
		`"tool":"process_run","success":false,"code":"TIMEOUT","step":3,` +
		`"actions":[{"kind":"run","workspace":"app","subject":"a && b > c","outcome":"exited","exitCode":0,"added":1,"removed":2}],` +
		`"moreActions":4}` + "\n"
	dir := state.Dir(t.TempDir())
	log := open(t, dir)
	check(t, os.WriteFile(Path(dir), []byte(stored), state.FileMode))
	records, _, err := Tail(dir, 9)
	check(t, err)
	if len(records) != 1 || records[0].Duration != 1500*time.Microsecond {
		t.Fatalf("records = %+v", records)
	}
	check(t, log.Write(records[0]))
	if got, _ := os.ReadFile(Path(dir)); string(got) != stored+stored {
		t.Errorf("the log holds\n%swant twice\n%s", got, stored)
	}
}

func TestReadersMissNothingAcrossRotation(t *testing.T) {
	dir := state.Dir(t.TempDir())
	_, reader, err := Tail(dir, 0)
	check(t, err)
	log := open(t, dir)
	writeAndRotate := func(step int) {
		check(t, log.Write(Record{Step: step}))
		time.Sleep(2 * time.Millisecond) // rotated files are named by the millisecond
		check(t, log.file.Rotate())
	}
	next := func() []Record {
		records, err := reader.Next()
		check(t, err)
		return records
	}
	check(t, log.Write(Record{Step: 1}))
	wantSteps(t, next(), 1)
	writeAndRotate(2)
	writeAndRotate(3)
	check(t, log.Write(Record{Step: 4}))
	wantSteps(t, next(), 2, 3, 4)
	wantSteps(t, next())

	last, reader, err := Tail(dir, 3)
	check(t, err)
	wantSteps(t, last, 2, 3, 4)
	wantSteps(t, next())
}

func TestTheLogRotatesAtItsLimit(t *testing.T) {
	dir := state.Dir(t.TempDir())
	log := open(t, dir)
	record := Record{Actions: slices.Repeat([]Action{{Subject: strings.Repeat("x", maxTextBytes)}}, 256)}
	for record.Step = 1; record.Step <= rotateAtMB; record.Step++ {
		check(t, log.Write(record))
	}
	last, reader, err := Tail(dir, 2)
	check(t, err)
	wantSteps(t, last, rotateAtMB-1, rotateAtMB)
	if len(reader.rotatedFiles()) != 1 {
		t.Errorf("rotated files: %q", reader.rotatedFiles())
	}
}

func TestACutLineCostsOnlyItself(t *testing.T) {
	dir := state.Dir(t.TempDir())
	check(t, state.WriteFile(Path(dir), []byte("{\"v\":1,\"step\":1}\n{\"v\":1,\"st")))
	check(t, open(t, dir).Write(Record{Step: 3}))
	records, _, err := Tail(dir, 9)
	check(t, err)
	wantSteps(t, records, 1, 3)
}

func TestAnotherFormatIsRefused(t *testing.T) {
	dir := state.Dir(t.TempDir())
	check(t, state.WriteFile(Path(dir), []byte("{\"v\":2}\n")))
	if _, _, err := Tail(dir, 1); err == nil || !strings.Contains(err.Error(), "upgrade") {
		t.Errorf("error = %v", err)
	}
}

func TestAHugeRecordIsBoundedAndSaysSo(t *testing.T) {
	long := "start" + strings.Repeat("語", maxTextBytes) + "end"
	got := Record{Actions: slices.Repeat([]Action{{Subject: long}}, maxActions+1)}.bounded()
	subject := got.Actions[0].Subject
	if got.MoreActions != 1 || len(subject) > maxTextBytes+30 || !strings.HasPrefix(subject, "start") || !strings.HasSuffix(subject, "end") {
		t.Errorf("%d more actions; subject of %d bytes", got.MoreActions, len(subject))
	}
}

func BenchmarkWrite(b *testing.B) {
	log := open(b, state.Dir(b.TempDir()))
	record := Record{Time: time.Now(), Transport: "http", Tool: "fs_readFile", Actions: []Action{{Kind: "read", Subject: "a.go"}}}
	for b.Loop() {
		check(b, log.Write(record))
	}
}
