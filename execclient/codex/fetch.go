package codex

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// fetch installs r at root, which appears whole or not at all.
func (r release) fetch(ctx context.Context, root string, progress io.Writer) error {
	if err := os.MkdirAll(filepath.Dir(root), 0o700); err != nil {
		return err
	}
	lock := flock.New(root + ".lock")
	defer lock.Close()
	if free, _ := lock.TryLock(); !free {
		fmt.Fprintln(progress, "Waiting for another CodeHands to finish fetching Codex…")
		if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
			return err
		}
	}
	if _, version := r.installAt(root); version == Version {
		return nil
	}
	// The lock makes a fixed name safe, and so a killed fetch leaves nothing for good.
	staging := root + ".partial"
	if err := errors.Join(os.RemoveAll(staging), os.RemoveAll(root), os.Mkdir(staging, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(staging)

	fmt.Fprintf(progress, "Fetching Codex %s with npm, once, into %s\n", Version, root)
	tarball, err := r.download(ctx, staging, progress)
	if err != nil {
		return err
	}
	fmt.Fprintln(progress, "Checking and unpacking it")
	unpacked := filepath.Join(staging, "unpacked")
	if err := r.unpack(tarball, unpacked); err != nil {
		return err
	}
	if _, version := r.installAt(unpacked); version != Version {
		return fmt.Errorf("%s does not hold it where expected; set codexBinary in the config", r.spec())
	}
	return os.Rename(unpacked, root)
}

// download uses the owner's npm, which knows their registry, proxy and login.
func (r release) download(ctx context.Context, folder string, progress io.Writer) (tarball string, err error) {
	cache := filepath.Join(folder, "npm-cache")
	npm := exec.CommandContext(ctx, "npm", "pack", r.spec(), "--ignore-scripts", "--loglevel=error", "--no-update-notifier")
	npm.Dir = folder
	npm.Env = append(os.Environ(), "npm_config_cache="+cache, "npm_config_pack_destination="+folder)
	npm.WaitDelay = time.Second
	stop := showGrowth(progress, cache)
	output, err := npm.CombinedOutput()
	stop()
	if errors.Is(err, exec.ErrNotFound) {
		return "", errors.New("npm is not on PATH; install Node.js, or set codexBinary in the config")
	} else if err != nil {
		return "", fmt.Errorf("`npm pack %s` failed (%w); check your network and npm registry, or set codexBinary in the config\n%s",
			r.spec(), err, bytes.TrimSpace(output))
	}
	return filepath.Join(folder, "openai-codex-"+Version+"-"+r.platform+".tgz"), nil
}

// unpack reads nothing out of the tarball until its hash has been checked.
func (r release) unpack(tarball, root string) error {
	file, err := os.Open(tarball)
	if err != nil {
		return err
	}
	defer file.Close()
	hash := sha512.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	if base64.StdEncoding.EncodeToString(hash.Sum(nil)) != r.integrity {
		return fmt.Errorf("the download of %s fails its integrity check and was discarded; check your npm registry and try again", r.spec())
	}
	inflated, err := gzip.NewReader(io.NewSectionReader(file, 0, size))
	if err != nil {
		return err
	}
	for archive := tar.NewReader(inflated); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		name, ours := strings.CutPrefix(header.Name, "package/vendor/"+r.triple+"/")
		if ours && header.Typeflag == tar.TypeReg && r.needs(name) {
			if err := extract(filepath.Join(root, name), archive, header.FileInfo().Mode()); err != nil {
				return err
			}
		}
	}
}

// needs picks the server, ripgrep and each system's sandbox helpers.
func (r release) needs(name string) bool {
	folder := path.Dir(name)
	return filepath.IsLocal(name) &&
		(name == manifestName || name == "bin/"+r.program("codex") || folder == "codex-path" || folder == "codex-resources")
}

func extract(name string, content io.Reader, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode.Perm())
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
