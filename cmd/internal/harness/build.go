package harness

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"codehands/execclient/codex"
)

// Root returns the folder that holds go.mod.
func Root(t T) string { return must(t, moduleRoot) }

// Binary returns the path of codehands, built once per run, or $CODEHANDS_TEST_BINARY.
func Binary(t T) string { return must(t, build) }

// Install is a Codex and the helpers that ship with it.
type Install struct{ Binary, Root, Ripgrep, Bwrap string }

// Codex returns the real user's copy of Codex, fetched on first use.
func Codex(t T) Install {
	binary := must(t, findCodex)
	root := filepath.Dir(filepath.Dir(binary))
	return Install{binary, root, filepath.Join(root, "codex-path", "rg"+filepath.Ext(binary)), filepath.Join(root, "codex-resources", "bwrap")}
}

func must[V any](t T, get func() (V, error)) V {
	t.Helper()
	value, err := get()
	if err != nil {
		t.Fatalf("%v", err)
	}
	return value
}

var findCodex = sync.OnceValues(func() (string, error) {
	return codex.Find(context.Background(), "", os.Stderr)
})

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.CommandContext(context.Background(), "go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

var build = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("CODEHANDS_TEST_BINARY"); given != "" {
		return given, nil
	}
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	dependOnSources(root)
	// At a fixed path, an unchanged binary is not linked again.
	binary := filepath.Join(root, "bin", "test", "codehands")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	compile := exec.CommandContext(context.Background(), "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", binary, "./cmd/codehands")
	compile.Dir = root
	if output, err := compile.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building codehands: %w\n%s", err, output)
	}
	return binary, nil
})

// dependOnSources opens every source folder. Otherwise `go test` would not know
// that a result depends on them, and would serve it from its cache after an edit.
func dependOnSources(root string) {
	for _, top := range []string{"cmd", "execclient", "patchhelper", "policy", "router", "stdioadapter"} {
		_ = filepath.WalkDir(filepath.Join(root, top), func(string, fs.DirEntry, error) error { return nil })
	}
}
