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

// CacheDir is where CodeHands keeps what it can make again. It creates nothing.
func CacheDir() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("cannot find your cache folder: %w", err)
	}
	return filepath.Join(cache, "codehands"), nil
}

// Find returns the path of the configured Codex if there is one, else the managed copy,
// else an installed Codex of the pinned version. Failing those it fetches the
// managed copy, reporting to progress, which may be nil.
func Find(ctx context.Context, configured string, progress io.Writer) (string, error) {
	wanted, unsupported := releaseFor(runtime.GOOS, runtime.GOARCH)
	if configured != "" {
		return wanted.configured(configured)
	}
	if unsupported != nil {
		return "", unsupported
	}
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	return wanted.find(ctx, filepath.Join(cache, "codex", Version+"-"+wanted.platform), progress)
}

func (r release) find(ctx context.Context, managed string, progress io.Writer) (string, error) {
	if binary, version := r.installAt(managed); version == Version {
		return binary, nil
	}
	if program, err := resolveProgram("codex"); err == nil {
		if binary, version := r.behind(program); version == Version {
			return binary, nil
		}
	}
	if progress == nil {
		progress = io.Discard
	}
	if err := r.fetch(ctx, managed, progress); err != nil {
		return "", fmt.Errorf("cannot get Codex %s: %w", Version, err)
	}
	fmt.Fprintln(progress, "Codex is ready.")
	binary, _ := r.installAt(managed)
	return binary, nil
}

func (r release) configured(name string) (string, error) {
	program, err := resolveProgram(name)
	if err != nil {
		return "", fmt.Errorf("codexBinary cannot be run (%w); correct it in the config, or remove it to use the managed Codex", err)
	}
	binary, version := r.behind(program)
	if version == "" || filepath.Dir(program) == filepath.Dir(binary) {
		return program, nil
	}
	return binary, nil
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
func (r release) behind(program string) (binary, version string) {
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
		if binary, version = r.installAt(root); version != "" {
			break
		}
	}
	return binary, version
}

// installAt reads a folder in Codex's own layout. The version is empty if it is not one.
func (r release) installAt(root string) (binary, version string) {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return "", ""
	}
	var manifest struct {
		Version string `json:"version"`
	}
	encoded, err := os.ReadFile(filepath.Join(root, manifestName))
	binary = filepath.Join(root, "bin", r.program("codex"))
	if _, missing := os.Stat(binary); err != nil || missing != nil || json.Unmarshal(encoded, &manifest) != nil {
		return "", ""
	}
	return binary, manifest.Version
}
