package e2e

// These limits are on real processes, which no fake clock can drive, so the tests wait them out.

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestAnExecutorThatNeverAnswersIsGivenUp(t *testing.T) {
	t.Parallel()
	c := processSession(t, func(site *harness.Site) {
		site.Configure(harness.Args{
			"machines":   harness.Args{"mute": harness.Args{"command": []string{"sh", "-c", "exec cat 3>&1 >/dev/null"}}},
			"workspaces": []harness.Args{{"path": "/srv/app", "machine": "mute"}},
		})
	})
	if read := c.Call("fs_readFile", harness.Args{"path": "a"}); read.Code() != "EXECUTOR_UNAVAILABLE" || !strings.Contains(read.Text, "in time") {
		t.Errorf("got %s", read.Text)
	}
}

func TestALoginShellThatHangsIsLeftBehind(t *testing.T) {
	t.Parallel()
	c := processSession(t, func(site *harness.Site) {
		site.Env = append(site.Env, "SHELL=/bin/sh")
		site.Write("../.profile", "touch ~/began; exec sleep 600\n")
	})
	if c.prints("echo works", "works\n"); !c.Exists("../began") {
		t.Error("the profile was not run")
	}
}

func TestARepositoryThatHangsGitNeedsApproval(t *testing.T) {
	t.Parallel()
	c := leaveSession(t, leaveOwnersRepository)
	c.prints("git clone -q . hangs; mkfifo pipe; git -C hangs config include.path ../../pipe", "")
	c.needsLeave(c.do("process_run", harness.Args{"command": "git status", "cwd": "hangs", "sandbox": "off"}), "could not be checked")
}
