package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"

	"codehands/policy/fault"
)

// memoryTree is a workspace at "ws" whose folders change when the number of files does.
type memoryTree struct {
	fstest.MapFS
	looks, searches int
	searchTime      time.Duration
}

func (m *memoryTree) Root() string { return "ws" }

func (m *memoryTree) Remote() bool { return true }

func (m *memoryTree) Hides(string) bool { return false }

func (m *memoryTree) Search([]string) []string {
	time.Sleep(m.searchTime)
	m.searches++
	return slices.Sorted(maps.Keys(m.MapFS))
}

func (m *memoryTree) Read(file string) []byte { return m.MapFS[file].Data }

func (m *memoryTree) Stamps(paths []string) (stamps []Stamp) {
	m.looks++
	for _, path := range paths {
		stamp := Stamp{Modified: int64(len(m.MapFS))}
		if file := m.MapFS[path]; file != nil {
			stamp = Stamp{Size: int64(len(file.Data))}
		}
		stamps = append(stamps, stamp)
	}
	return stamps
}

func (m *memoryTree) List(folder string) (files, folders []string) {
	entries, _ := fs.ReadDir(m, folder)
	for _, entry := range entries {
		if entry.IsDir() {
			folders = append(folders, entry.Name())
		} else {
			files = append(files, entry.Name())
		}
	}
	return files, folders
}

// watched is a workspace on another machine, with what watches it.
type watched struct {
	memoryTree
	masker *Masker
	watch  Watch
}

func newWatched() *watched {
	return &watched{MapFS: fstest.MapFS{}, masker: New(Key{})}
}

// write saves a .env file with a value of its own, and returns that.
func (w *watched) write(path, padding string) string {
	value := fmt.Sprintf("value-number-%d.", len(w.MapFS))
	w.MapFS[path] = &fstest.MapFile{Data: []byte("KEY=" + value + "\n" + padding)}
	return value
}

func (w *watched) knows(value string, asOf time.Time) bool {
	w.watch.Refresh(w.masker, w, nil, Need{AsOf: asOf, Whole: !asOf.IsZero()})
	return w.masker.MaskString(value) != value
}

func TestWatchLooksOnlyWhereAndWhenItShould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatched()
		for path, want := range map[string]bool{"ws/.env": true, "ws/a/b/c/d/e/f/g/.env": true, "ws/.secrets/prod.env": true, "ws/node_modules/.env": false, "ws/.env.example": false} {
			if w.knows(w.write(path, ""), time.Now()) != want {
				t.Errorf("%s: want learnt to be %v", path, want)
			}
		}
		if w.knows(w.write("ws/.env.huge", strings.Repeat("\n", maxEnvFileBytes)), time.Now()) {
			t.Error("a file over the limit was read")
		}
		before, value := w.looks, w.write("ws/a/.env", "")
		if w.knows(value, time.Time{}); w.looks != before {
			t.Error("old text cost a round trip")
		}
		if time.Sleep(sweepEvery + 1); !w.knows(value, time.Time{}) {
			t.Error("the folders were not looked at again")
		}
	})
}

func TestWatchStopsAtItsLimitOfFiles(t *testing.T) {
	w := newWatched()
	var values []string
	for i := range maxEnvFiles + 1 {
		values = append(values, w.write(fmt.Sprintf("ws/in/%04d.env", i), ""))
	}
	if !w.knows(values[maxEnvFiles-1], time.Now()) || w.knows(values[maxEnvFiles], time.Now()) || !w.knows(w.write("ws/.env", ""), time.Now()) {
		t.Error("the limit is not where it should be")
	}
}

func TestBelowTheShallowFoldersWatchSearchesNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWatched()
		w.searchTime = time.Second
		var last string
		for i := range maxRemoteFolders - 1 { // with the root and "in", one too many
			last = w.write(fmt.Sprintf("ws/in/%03d/.env", i), "")
		}
		began := time.Now()
		if w.knows(last, time.Time{}) || time.Since(began) != briefWait || !w.knows("value-number-0.", time.Time{}) {
			t.Errorf("a read must know the shallow files, and wait only briefly for the rest; it waited %v", time.Since(began))
		}
		if !w.knows(last, time.Now()) {
			t.Error("a command's output did not wait for the search")
		}
		near, far := w.write("ws/in/197/.env.local", ""), w.write("ws/in/198/.env.local", "")
		if !w.knows(near, time.Now()) || w.knows(far, time.Now()) || w.searches != 1 {
			t.Error("the shallow folders do not end where they should")
		}
		if time.Sleep(searchShare*w.searchTime + 1); !w.knows(far, time.Now()) {
			t.Error("the rest was not searched again")
		}
		time.Sleep(longestPause)
		w.searchTime, began = time.Hour, time.Now()
		if w.knows(far, time.Now()); time.Since(began) != wholeWait {
			t.Errorf("a call waited %v for a search", time.Since(began))
		}
		time.Sleep(w.searchTime)
	})
}

func TestOldestValuesAreForgotten(t *testing.T) {
	var file bytes.Buffer
	for i := range maxValues + 1 {
		fmt.Fprintf(&file, "KEY=%d-is-the-value\n", 100_000+i)
	}
	m := New(Key{})
	if m.Learn(file.Bytes()); HasPlaceholder(m.Mask([]byte("100000-is-the-value"), "")) || !HasPlaceholder(m.Mask([]byte("100001-is-the-value"), "")) {
		t.Error("the limit is not where it should be")
	}
}

func TestCopyStopsBeforeASecretAtAnyEdge(t *testing.T) {
	token := tokens()[0]
	for _, at := range []int{0, CopyBlock - Margin - 5, CopyBlock - 5, CopyBlock, 2*CopyBlock - len(token)} {
		var out bytes.Buffer
		err := learned().CopyUnlessSecret(&out, strings.NewReader(strings.Repeat(" ", at)+token), "")
		if !errors.Is(err, ErrFound) || strings.TrimSpace(out.String()) != "" {
			t.Errorf("at %d: %v", at, err)
		}
		harmless := strings.Repeat("0123456 ", at/8) + "end"
		out.Reset()
		if err := learned().CopyUnlessSecret(&out, strings.NewReader(harmless), ""); err != nil || out.String() != harmless {
			t.Errorf("%d harmless bytes: %v", len(harmless), err)
		}
	}
}

func TestEnvFilesAsPeopleSaveThem(t *testing.T) {
	const value = "plum-Tree-8841"
	for _, layout := range []string{"A=1\rKEY=%s\rB=2\r", "KEY=%s\t# rotated in May\n", "KEY=%s#old\n", "\ufeffexport KEY = '%s' # ours\r\n"} {
		m := New(Key{})
		if m.Learn(fmt.Appendf(nil, layout, value)); m.MaskString(value) == value {
			t.Errorf("%q was not understood", layout)
		}
	}
}

func TestOnlyTheStartOfAnOverlongValueIsMasked(t *testing.T) {
	m, value := New(Key{}), strings.Repeat("a1", maxSecretBytes/2)
	m.Learn([]byte("KEY=" + value + "!"))
	if masked := m.MaskString(value + "!"); len(masked) != placeholderBytes+1 || !strings.HasSuffix(masked, "]!") {
		t.Errorf("got %.100s", masked)
	}
}

func TestAForgottenOriginLeavesOnlyTheSecretsOwnFile(t *testing.T) {
	m, token := New(Key{}), []byte(tokens()[0])
	placeholder := m.Mask(token, "/ws/a")
	elsewhere := Destination{Path: "/ws/b", Tracked: func(string) bool { return true }}
	for i := range maxSightings {
		if _, err := m.Restore(placeholder, elsewhere); err != nil {
			t.Fatalf("after %d others: %v", i, err)
		}
		m.remember(fmt.Sprint(i), nil, "/ws/c")
	}
	if _, err := m.Restore(placeholder, elsewhere); !fault.Is(err, Misplaced) {
		t.Errorf("got %v", err)
	}
	if restored, err := m.Restore(placeholder, Destination{Path: "/ws/a", Current: token}); !bytes.Equal(restored, token) {
		t.Errorf("in its own file: %v", err)
	}
}

func TestACommandNamesOnlySoManyEnvFiles(t *testing.T) {
	if named := EnvFilesIn(`cat "a/.env" b.txt;x --env-file=c.env` + strings.Repeat(" .env", maxNamedFiles-1)); len(named) != maxNamedFiles || named[0] != "a/.env" || named[1] != "c.env" {
		t.Errorf("got %q", named)
	}
}

func TestAnOverlongValueIsLearntOnce(t *testing.T) {
	m, file := New(Key{}), []byte("KEY="+strings.Repeat("a1", maxSecretBytes))
	m.Learn(file)
	first := m.index.Load()
	if m.Learn(file); m.index.Load() != first {
		t.Errorf("it is now %d values, which would crowd out the others", len(m.index.Load().values))
	}
}
