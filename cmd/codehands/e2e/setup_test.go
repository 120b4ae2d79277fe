package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// setupWant requires an exit code, and each phrase somewhere in the output.
func setupWant(t *testing.T, output harness.Output, exitCode int, phrases ...string) {
	t.Helper()
	text := output.Stdout + output.Stderr
	if output.ExitCode != exitCode {
		t.Errorf("exit %d, want %d:\n%s", output.ExitCode, exitCode, text)
	}
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}

// setupStandIn puts a shell script first on the site's PATH.
func setupStandIn(t *testing.T, site *harness.Site, name, script string) {
	t.Helper()
	bin := filepath.Join(site.Home, "stand-ins")
	site.Write(filepath.Join(bin, name), "#!/bin/sh\n"+script+"\n")
	if err := os.Chmod(filepath.Join(bin, name), 0o755); err != nil {
		t.Fatal(err)
	}
	site.Env = append(site.Env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func TestAddRemoveAndConfig(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Env = append(site.Env, "CODEHANDS_HOME="+filepath.Join(site.Home, "fresh"), "VISUAL=", "EDITOR=")
	file := strings.TrimSpace(site.MustRun("config", "--path"))

	setupWant(t, site.Run("add", "project", "--read-only"), 0, site.Workspace, "read-only")
	setupWant(t, site.Run("add", "me@box:api"), 0, "box:~/api")
	setupWant(t, site.Run("add", "."), 1, "whole home")
	setupWant(t, site.Run("remove", "project"), 0)
	setupWant(t, site.Run("remove", "project"), 1, "is not a workspace")
	if text := site.Read(file); !strings.Contains(text, "// CodeHands' config") || strings.Contains(text, "~/project") {
		t.Errorf("the config is now:\n%s", text)
	}

	setupStandIn(t, site, "editor", `[ "$1" = --wait ] && echo '{"workspace": []}' >"$2"`)
	site.Env = append(site.Env, "EDITOR=editor --wait")
	setupWant(t, site.Run("config"), 1, file+": line 1", `did you mean "workspaces"?`)
}

func TestRemoveSaysWhenARunStillHoldsTheFolder(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Start("project")
	setupWant(t, site.Run("remove", "project"), 0, site.Workspace+" stays approved")
}

func TestServiceInstallsAndUninstalls(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("the stand-in is for systemd")
	}
	site := harness.New(t)
	unit, calls := filepath.Join(site.Home, ".config/systemd/user/codehands.service"), filepath.Join(site.Home, "calls")
	setupStandIn(t, site, "systemctl", `echo "$*" >>"$HOME/calls"`)
	setupWant(t, site.Run("service", "install"), 0, unit)
	if !strings.Contains(site.Read(unit), harness.Binary(t)) || !strings.Contains(site.Read(calls), "--user enable --now codehands.service") {
		t.Errorf("unit:\n%s\ncalls:\n%s", site.Read(unit), site.Read(calls))
	}
	setupWant(t, site.Run("service", "uninstall"), 0, "removed")
	setupWant(t, site.Run("service", "uninstall"), 0, "not installed")

	setupStandIn(t, site, "systemctl", "echo Failed to connect to bus; exit 1")
	setupWant(t, site.Run("service", "install"), 1, "not started", "Failed to connect to bus")
}
