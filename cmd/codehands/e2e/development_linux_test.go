package e2e

import (
	"fmt"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// The tests of a library that colours text fail under NO_COLOR.
func TestCommandsAreNotToldToLeaveColourOut(t *testing.T) {
	processSession(t).prints(`test -z "$NO_COLOR" && printf '\033[31mred\033[0m'`, "red")
}

// sed stands in for git-lfs.
func TestLargeFilesAreCommittedThroughTheOwnersFilter(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write(".gitattributes", "*.bin filter=lfs\n")
		site.InitGit()
		site.Shell("git config --global filter.lfs.clean 'sed s/contents/pointer/'")
	})
	c.prints("echo contents >a.bin; git add a.bin; git show :a.bin", "pointer\n")
}

func TestPruningSparesTheOwnersOtherWorktrees(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write("a.txt", "one\n")
		site.InitGit()
		site.Shell(`git worktree add -q ../kept; git worktree add -q ../moved; mv ../moved ../elsewhere
			echo staged >../kept/b.txt; git -C ../kept add b.txt`)
	})
	if got := c.Call("process_run", harness.Args{"command": "git worktree prune"}); !strings.Contains(got.Text, "git worktree remove") {
		t.Errorf("got %s", got.Text)
	}
	c.prints("git worktree add -q /tmp/own; rm -r /tmp/own; git worktree remove /tmp/own; ls .git/worktrees", "kept\nmoved\n")
	c.Shell("touch -d 2001-01-01 .git/worktrees/moved/index .git/worktrees/moved/gitdir")
	c.prints("git gc -q; ls .git/worktrees", "kept\nmoved\n") // no stand-in spares this one
	c.Write("tidy.sh", "git worktree prune")
	c.prints("sh tidy.sh; ls .git/worktrees; test ! -e ../kept/b.txt", "kept\n")

	c.Shell("git worktree add -q ../later; touch -d 2001-01-01 .git/worktrees/later/index .git/worktrees/later/gitdir")
	c.prints("sh tidy.sh; git gc -q; ls .git/worktrees", "kept\nlater\n")
	c.Shell("git worktree move ../kept ../carried")
	c.prints("sh tidy.sh; ls .git/worktrees", "kept\nlater\n")
	if status := c.Shell("git -C ../carried status --short"); strings.TrimSpace(status) != "A  b.txt" {
		t.Errorf("the owner's worktree has the status %q", status)
	}
}

func TestPruningFromASubfolderSparesTheOtherWorktrees(t *testing.T) {
	c := monorepoSession(t, "project")
	c.Configure(harness.Args{"sandbox": harness.Args{"readable": []string{"~/project"}, "writable": []string{"~/project/.git"}}})
	c.Write("tidy.sh", "git worktree prune")
	c.prints("sh tidy.sh; ls ../../.git/worktrees", "linked\n")
}

func TestAWorktreeThatTheSandboxSeesCostsNoRestart(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.InitGit() })
	port := harness.FreePort(t)
	c.start(harness.Args{"command": fmt.Sprint("exec python3 -m http.server -b 127.0.0.1 ", port), "waitForPort": port})
	c.prints("git worktree add -q /tmp/own", "")
	c.Shell("git worktree add -q inside")
	c.prints(fmt.Sprintf("curl -fsS -o /dev/null http://127.0.0.1:%d/", port), "")
}

func TestAChangedGitIdentityReachesTheNextCommand(t *testing.T) {
	c := processSession(t)
	c.prints("git config user.name || echo nobody", "nobody\n")
	c.Shell("git config --global user.name First")
	c.prints("git config user.name", "First\n")
	c.Shell("mv ~/.gitconfig ~/dotfile; ln -s dotfile ~/.gitconfig")
	c.prints("git config user.name", "First\n")
	c.Shell("git config --global user.name Second")
	c.prints("git config user.name", "Second\n")
}

func TestAServerIsNotReadyBecauseAnotherHasItsPort(t *testing.T) {
	c := processSession(t)
	port := harness.FreePort(t)
	serve := fmt.Sprint("exec python3 -m http.server -b 127.0.0.1 ", port)
	c.start(harness.Args{"command": "echo $$ >/tmp/pid; " + serve, "waitForPort": port})

	second := c.do("process_start", harness.Args{"command": serve, "waitForPort": port})
	c.expect(!second.Ready && second.Exited && strings.Contains(strings.Join(second.Notes, ""), "already in use"), second)

	c.start(harness.Args{"command": "kill $(cat /tmp/pid); sleep 1; " + serve, "waitForPort": port})
	c.prints(fmt.Sprintf("curl -fsS -o /dev/null http://127.0.0.1:%d/", port), "")
}
