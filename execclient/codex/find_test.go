package codex

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const manifest = `{"version":"` + Version + `"}`

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := extract(path, strings.NewReader(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

// standInNPM puts on PATH an npm that serves a small release and counts its runs.
func standInNPM(t *testing.T) (served release, runs func() int) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zipped)
	for _, name := range []string{manifestName, "bin/codex", "bin/other", "codex-path/rg", "codex-resources/bwrap", "codex-resources/voice/host"} {
		_ = archive.WriteHeader(&tar.Header{Name: "package/vendor/triple/" + name, Mode: 0o755, Size: int64(len(manifest))})
		_, _ = archive.Write([]byte(manifest))
	}
	archive.Close()
	zipped.Close()
	bin := t.TempDir()
	write(t, filepath.Join(bin, "served"), tarball.String())
	write(t, filepath.Join(bin, "npm"), "#!/bin/sh\necho >>'"+bin+"/runs'\n/bin/cp '"+bin+"/served' openai-codex-"+Version+"-test.tgz\n")
	t.Setenv("PATH", bin)
	sum := sha512.Sum512(tarball.Bytes())
	return release{"test", "triple", base64.StdEncoding.EncodeToString(sum[:])}, func() int {
		lines, _ := os.ReadFile(filepath.Join(bin, "runs"))
		return len(lines)
	}
}

func filesUnder(root string) (names []string) {
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return nil
	})
	return names
}

func TestConcurrentFindsFetchOnceAndKeepOnlyWhatIsNeeded(t *testing.T) {
	served, runs := standInNPM(t)
	cache := t.TempDir()
	var finders sync.WaitGroup
	for range 4 {
		finders.Go(func() {
			binary, err := served.find(t.Context(), filepath.Join(cache, "v"), nil)
			if err != nil || binary == "" {
				t.Errorf("find = %+v, %v", binary, err)
			}
		})
	}
	finders.Wait()
	want := []string{"v/bin/codex", "v/codex-package.json", "v/codex-path/rg", "v/codex-resources/bwrap", "v.lock"}
	if diff := cmp.Diff(want, filesUnder(cache)); diff != "" || runs() != 1 {
		t.Errorf("npm ran %d times; files: %s", runs(), diff)
	}
}

func TestATamperedDownloadIsDiscarded(t *testing.T) {
	served, _ := standInNPM(t)
	served.integrity = "another"
	cache := t.TempDir()
	_, err := served.find(t.Context(), filepath.Join(cache, "v"), nil)
	if err == nil || !strings.Contains(err.Error(), "integrity") {
		t.Errorf("error = %v", err)
	}
	if diff := cmp.Diff([]string{"v.lock"}, filesUnder(cache)); diff != "" {
		t.Error(diff)
	}
}

func TestAnInstalledCodexIsUsedOnlyAtThePinnedVersion(t *testing.T) {
	for version, wantRuns := range map[string]int{Version: 0, "0.1.0": 1} {
		served, runs := standInNPM(t)
		launcher := filepath.Join(t.TempDir(), "node_modules/@openai/codex")
		native := filepath.Join(launcher, "node_modules/@openai/codex-test/vendor/triple")
		write(t, filepath.Join(launcher, "bin/codex.js"), "")
		write(t, filepath.Join(native, "bin/codex"), "")
		write(t, filepath.Join(native, manifestName), `{"version":"`+version+`"}`)
		if err := os.Symlink(filepath.Join(launcher, "bin/codex.js"), filepath.Join(os.Getenv("PATH"), "codex")); err != nil {
			t.Fatal(err)
		}
		if _, err := served.find(t.Context(), filepath.Join(t.TempDir(), "v"), nil); err != nil || runs() != wantRuns {
			t.Errorf("with %s installed: npm ran %d times, error %v", version, runs(), err)
		}
		binary, err := served.configured("codex")
		if err != nil || !strings.HasSuffix(binary, "triple/bin/codex") {
			t.Errorf("the configured launcher gave %+v, %v", binary, err)
		}
	}
}

func TestNoCodexNamesTheNextStep(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	if _, err := (release{}).find(t.Context(), filepath.Join(t.TempDir(), "v"), nil); err == nil || !strings.Contains(err.Error(), "install Node.js") {
		t.Errorf("without npm: %v", err)
	}
	if _, err := Find(t.Context(), filepath.Join(t.TempDir(), "gone"), nil); err == nil || !strings.Contains(err.Error(), "codexBinary") {
		t.Errorf("with a wrong codexBinary: %v", err)
	}
}
