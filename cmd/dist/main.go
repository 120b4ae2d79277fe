// Command dist builds what a release publishes: for each system an archive and
// a Claude Desktop bundle, and one file of checksums. Run it with `make dist`.
package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const allTargets = "linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"

// A target is one build of one version.
type target struct{ version, system, arch string }

func main() {
	version := flag.String("version", "", "the release's version, such as 1.2.0")
	targets := flag.String("targets", allTargets, "what to build")
	out := flag.String("out", "dist", "the folder to write to")
	flag.Parse()
	if err := release(cmp.Or(*version, "0.0.0-dev"), strings.Fields(*targets), *out); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(version string, targets []string, out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var checksums []byte
	for _, name := range targets {
		system, arch, _ := strings.Cut(name, "/")
		packages, err := target{version, system, arch}.packages()
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		for _, packed := range packages {
			if err := os.WriteFile(filepath.Join(out, packed.name), packed.content, 0o644); err != nil {
				return err
			}
			checksums = fmt.Appendf(checksums, "%x  %s\n", sha256.Sum256(packed.content), packed.name)
			fmt.Println(filepath.Join(out, packed.name))
		}
	}
	return os.WriteFile(filepath.Join(out, "checksums.txt"), checksums, 0o644)
}

func (t target) packages() ([]file, error) {
	binary, err := t.build()
	if err != nil {
		return nil, err
	}
	licence, noLicence := os.ReadFile("LICENSE")
	readme, noReadme := os.ReadFile("README.md")
	manifest, noManifest := t.manifest(binary.name)
	common := []file{binary, {"LICENSE", licence, 0o644}}

	name := strings.Join([]string{"codehands", t.version, t.system, t.arch}, "_")
	pack, suffix := packTarGzip, ".tar.gz"
	if t.system == "windows" {
		pack, suffix = packZip, ".zip"
	}
	archive, noArchive := pack(append(common, file{"README.md", readme, 0o644}))
	bundle, noBundle := packZip(append(common, file{"manifest.json", manifest, 0o644}))
	return []file{{name: name + suffix, content: archive}, {name: name + ".mcpb", content: bundle}},
		cmp.Or(noLicence, noReadme, noManifest, noArchive, noBundle)
}

func (t target) build() (file, error) {
	folder, err := os.MkdirTemp("", "codehands-dist")
	if err != nil {
		return file{}, err
	}
	defer os.RemoveAll(folder)
	name := "codehands"
	if t.system == "windows" {
		name += ".exe"
	}
	compile := exec.Command("go", "build", "-trimpath", "-ldflags", "-s -w -X main.release="+t.version, "-o", filepath.Join(folder, name), "./cmd/codehands")
	compile.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.system, "GOARCH="+t.arch)
	compile.Stderr = os.Stderr
	if err := compile.Run(); err != nil {
		return file{}, err
	}
	content, err := os.ReadFile(filepath.Join(folder, name))
	return file{name, content, 0o755}, err
}
