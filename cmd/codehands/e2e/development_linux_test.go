package e2e

import (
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
	c.prints("git worktree prune; ls .git/worktrees; test ! -e ../kept/b.txt", "kept\n")

	c.Shell("git worktree add -q ../later; touch -d 2001-01-01 .git/worktrees/later/index .git/worktrees/later/gitdir")
	c.prints("git gc -q; ls .git/worktrees", "kept\nlater\n")
	if status := c.Shell("git -C ../kept status --short"); strings.TrimSpace(status) != "A  b.txt" {
		t.Errorf("the owner's worktree has the status %q", status)
	}
}
