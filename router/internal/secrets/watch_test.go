package secrets

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
)

// memoryTree is a workspace at "ws" whose folders change when the number of files does.
type memoryTree struct {
	fstest.MapFS
	looks int
}

func (m *memoryTree) Remote() bool { return true }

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

func TestWatchLooksOnlyAsFarAndAsOftenAsItShould(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, tree, watch := New(Key{}), &memoryTree{MapFS: fstest.MapFS{}}, Watch{}
		learnt := func(path, padding string) bool {
			value := fmt.Sprintf("value-number-%d.", len(tree.MapFS))
			tree.MapFS[path] = &fstest.MapFile{Data: []byte("KEY=" + value + "\n" + padding)}
			time.Sleep(sweepEvery + 1)
			watch.Refresh(m, tree, "ws", false)
			return m.MaskString(value) != value
		}
		for path, want := range map[string]bool{"ws/.env": true, "ws/a/b/c/d/.env": true, "ws/a/b/c/d/e/.env": false, "ws/node_modules/.env": false, "ws/.env.example": false} {
			if learnt(path, "") != want {
				t.Errorf("%s: want learnt to be %v", path, want)
			}
		}
		if learnt("ws/.env.huge", strings.Repeat("\n", maxEnvFileBytes)) {
			t.Error("a file over the limit was read")
		}
		before := tree.looks
		if watch.Refresh(m, tree, "ws", false); tree.looks != before {
			t.Error("a quiet remote workspace cost a round trip")
		}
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
