// Package codex finds the pinned Codex binary, and fetches it when the machine has none.
package codex

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
)

const manifestName = "codex-package.json"

// Install is a native Codex and the helpers that ship with it. All paths are absolute.
type Install struct {
	Binary  string
	Root    string // the folder that a sandbox must read to run Binary
	Ripgrep string // empty if there is none
	Bwrap   string // empty if there is none, as on macOS and Windows
}

// CacheDir is where CodeHands keeps what it can make again. It creates nothing.
func CacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("cannot find your cache folder: %w", err)
	}
	return filepath.Join(cache, "codehands"), nil
}

// Find returns the configured Codex if there is one, else the managed copy,
// else an installed Codex of the pinned version. Failing those it fetches the
// managed copy, reporting to progress, which may be nil.
func Find(ctx context.Context, configured string, progress io.Writer) (Install, error) {
	wanted, unsupported := releaseFor(runtime.GOOS, runtime.GOARCH)
	if configured != "" {
		return wanted.configured(configured)
	}
	if unsupported != nil {
		return Install{}, unsupported
	}
	cache, err := CacheDir()
	if err != nil {
		return Install{}, err
	}
	return wanted.find(ctx, filepath.Join(cache, "codex", Version+"-"+wanted.platform), progress)
}

func (r release) find(ctx context.Context, managed string, progress io.Writer) (Install, error) {
	if install, version := r.installAt(managed); version == Version {
		return install, nil
	}
	if program, err := resolveProgram("codex"); err == nil {
		if install, version := r.behind(program); version == Version {
			return install, nil
		}
	}
	if progress == nil {
		progress = io.Discard
	}
	if err := r.fetch(ctx, managed, progress); err != nil {
		return Install{}, fmt.Errorf("cannot get Codex %s: %w", Version, err)
	}
	fmt.Fprintln(progress, "Codex is ready.")
	install, _ := r.installAt(managed)
	return install, nil
}

func (r release) configured(name string) (Install, error) {
	program, err := resolveProgram(name)
	if err != nil {
		return Install{}, fmt.Errorf("codexBinary cannot be run (%w); correct it in the config, or remove it to use the managed Codex", err)
	}
	install, version := r.behind(program)
	if version == "" || filepath.Dir(program) == filepath.Dir(install.Binary) {
		install.Binary = program
	}
	return install, nil
}

func resolveProgram(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// behind finds the install that program belongs to or, as npm's launcher, starts.
func (r release) behind(program string) (install Install, version string) {
	folder := filepath.Dir(program)
	roots := []string{filepath.Dir(folder)}
	var launcher string
	switch filepath.Base(program) {
	case "codex.js":
		launcher = filepath.Dir(folder)
	case "codex.cmd": // npm's shim on Windows is no link
		launcher = filepath.Join(folder, "node_modules", "@openai", "codex")
	}
	if launcher != "" {
		alias := "codex-" + r.platform
		roots = []string{
			filepath.Join(launcher, "node_modules", "@openai", alias, "vendor", r.triple),
			filepath.Join(launcher, "..", alias, "vendor", r.triple),
			filepath.Join(launcher, "vendor", r.triple),
		}
	}
	for _, root := range roots {
		if install, version = r.installAt(root); version != "" {
			break
		}
	}
	return install, version
}

// installAt reads a folder in Codex's own layout. The version is empty if it is not one.
func (r release) installAt(root string) (install Install, version string) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return Install{}, ""
	}
	var manifest struct {
		Version string `json:"version"`
	}
	encoded, err := os.ReadFile(filepath.Join(root, manifestName))
	binary := existing(root, "bin", r.program("codex"))
	if err != nil || binary == "" || json.Unmarshal(encoded, &manifest) != nil {
		return Install{}, ""
	}
	return Install{
		Binary:  binary,
		Root:    root,
		Ripgrep: existing(root, "codex-path", r.program("rg")),
		Bwrap:   existing(root, "codex-resources", "bwrap"),
	}, manifest.Version
}

func existing(names ...string) string {
	path := filepath.Join(names...)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
