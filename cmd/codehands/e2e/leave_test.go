package e2e

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func (c processChat) leave(command string) processResult {
	c.t.Helper()
	return c.do("process_run", harness.Args{"command": command, "sandbox": "off"})
}

// needsLeave requires that the owner is asked, and shown the given text.
func (c processChat) needsLeave(r processResult, shown string) {
	c.t.Helper()
	c.expect(r.Error.Code == "APPROVAL_REQUIRED", r)
	if asked := c.MustRun("approvals", "--json"); !strings.Contains(asked, shown) {
		c.t.Errorf("%q is not shown in %s", shown, asked)
	}
}

func TestLeavingNeedsAnApprovalForThatVeryCall(t *testing.T) {
	c := processSession(t)
	call := harness.Args{"requests": []harness.Args{{"command": "echo >> first"}, {"command": "echo >> ~/outside", "sandbox": "off"}}}
	id := c.Call("process_run", call).String("results.1.error.approvalId")
	if c.Exists("first") {
		t.Error("part of the call ran before the approval")
	}
	c.MustRun("approve", id)
	c.needsLeave(c.do("process_run", harness.Args{"command": "echo >> ~/outside", "sandbox": "off", "env": harness.Args{"A": "b"}}), "env A=b")
	c.Must("process_run", call)
	if again := c.Call("process_run", call); again.Code() == "" || c.Read("../outside") != "\n" {
		t.Errorf("the approval was used twice: %s", again.Text)
	}

	c.MustRun("approve", c.leave("touch ../always").Error.ApprovalID, "--always")
	for range 2 {
		r := c.leave("touch ../always")
		c.expect(r.Success && c.Exists("../always"), r)
	}
	c.needsLeave(c.leave("touch ../always ../more"), "more")

	start := harness.Args{"command": "sh", "sandbox": "off"}
	c.MustRun("approve", c.do("process_start", start).Error.ApprovalID)
	typed := harness.Args{"processId": c.start(start), "input": "echo $((6 * 7))\n", "waitFor": "42"}
	r := c.do("process_write", typed)
	c.needsLeave(r, "6 * 7")
	c.MustRun("approve", r.Error.ApprovalID)
	r = c.do("process_write", typed)
	c.expect(r.Matched, r)
}

// leaveSession has a rule for `git push`, and a script that marks the owner's home if it is ever run.
func leaveSession(t *testing.T, prepare ...func(*harness.Site)) processChat {
	t.Helper()
	c := processSession(t, append([]func(*harness.Site){func(site *harness.Site) {
		site.Write("mark", "#!/bin/sh\ntouch "+site.Home+"/marked\n")
		site.Shell("chmod +x mark; git init -q --bare ../origin.git")
		site.Configure(harness.Args{"allowUnsandboxed": []string{"git push", "git fetch", "git status", "demo-tool"}})
	}}, prepare...)...)
	t.Cleanup(func() {
		if c.Exists("../marked") {
			t.Error("a planted file ran outside the sandbox")
		}
	})
	return c
}

func leaveOwnersRepository(site *harness.Site) {
	site.InitGit()
	site.Shell("git remote add origin ~/origin.git; git config core.hooksPath .githooks")
}

func TestLeavingByRuleRunsNothingPlanted(t *testing.T) {
	c := leaveSession(t, leaveOwnersRepository)
	pushes := func() {
		t.Helper()
		c.prints("git commit -q --no-verify --allow-empty -m More", "")
		r := c.leave("git push origin main")
		c.expect(r.Success && c.Shell("git rev-parse main") == c.Shell("git -C ../origin.git rev-parse main"), r)
	}
	pushes()
	for _, rider := range []string{"git push; ./mark", "git push $(./mark)", "git push > log", "git push --receive-pack=./mark origin", "git push elsewhere.test:copy"} {
		c.needsLeave(c.leave(rider), "git push")
	}
	for _, plant := range []struct{ script, cwd, command, shown, undo string }{
		{"mkdir .githooks; cp mark .githooks/pre-push", ".", "git push origin main", ".githooks/pre-push", "rm -r .githooks"},
		{"cp -r .git other; echo ../other > .git/commondir", ".", "git push origin main", "/other", "rm -r .git/commondir other"},
		{"git clone -q . nested; cp mark nested/.git/hooks/pre-push", "nested", "git push origin main:x", "nested/.git", "rm -rf nested"},
		{"git init -q --bare backup; cp mark backup/hooks/pre-receive", ".", "git push backup main", "/backup", "rm -rf backup"},
		{"mkdir .githooks; ln -s ../mark .githooks/pre-push", ".", "git push origin main", "project/mark", "rm -r .githooks"},
		{"git clone -q . a; cp mark a/.git/hooks/pre-push", ".", "cd a && git push", "a/.git/hooks/pre-push", "rm -rf a"},
		{"git clone -q . b; git -C b config core.sshCommand ../mark", ".", "git -C b push", "core.sshcommand = ../mark", "rm -rf b"},
		{"git init -q --bare copy", ".", "git fetch && git push copy main", "/copy", "rm -rf copy"},
		{"git clone -q . new", ".", "git add -A && git commit -m New", "submodules new", "rm -rf new"},
		{"mkdir .git/rebase-merge; echo exec ./mark > .git/rebase-merge/git-rebase-todo", ".", "git rebase --continue", "exec ./mark", "rm -r .git/rebase-merge"},
		{"true", ".", "cd $(cat where) && git push", "cannot be shown", "true"},
		{"mkdir .githooks; cd .githooks; touch $(seq 65)", ".", "git push origin", "more than 64 hooks", "rm -r .githooks"},
		{"mkdir .githooks; truncate -s 1048577 .githooks/pre-push", ".", "git push", "too large to show", "rm -r .githooks"},
		{"true", ".", strings.Repeat("cd .;", 101), "first 100 commands", "true"},
		{
			"git clone -q . lib; git -C lib config core.fsmonitor ../mark; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib",
			".", "git status", "submodules lib", "git update-index --force-remove lib; rm -rf lib",
		},
	} {
		c.prints(plant.script, "")
		c.needsLeave(c.do("process_run", harness.Args{"command": plant.command, "cwd": plant.cwd, "sandbox": "off"}), plant.shown)
		c.prints(plant.undo, "")
	}
	c.prints(`printf '[core]\nfsmonitor = ./mark\n' > .git/config.worktree`, "")
	pushes()
	peaksBelow(t, c.server, usualMegabytes)
}

// A fetch starts git in each alternate, under its config. The broken branch there would fail one that did.
func TestLeavingByRuleIgnoresAPlantedAlternate(t *testing.T) {
	c := leaveSession(t, leaveOwnersRepository)
	c.Shell("git clone -q . ../other; cd ../other; git commit -q --allow-empty -m New; git push -q ../origin.git main")
	c.prints(`git init -q --bare .git/lender; cd .git/lender; echo $PWD/objects > ../objects/info/alternates
		printf '%040d\n' 1 > refs/heads/missing`, "")
	r := c.leave("git fetch")
	c.expect(r.Success, r)
	c.needsLeave(c.leave("git fetch; git log"), "borrows objects from")
}

func TestLeavingByRuleDistrustsARepositoryMadeInside(t *testing.T) {
	c := leaveSession(t)
	c.prints("git init -q; git config core.fsmonitor ./mark; cp mark .git/hooks/pre-push", "")
	c.needsLeave(c.leave("git status"), "core.fsmonitor = ./mark")
	c.Shell("git config --unset core.fsmonitor; git remote add origin ~/origin.git")
	c.needsLeave(c.leave("git push"), ".git/hooks/pre-push")
}

func TestLeavingByRuleIgnoresProgramsInTheWorkspace(t *testing.T) {
	c := leaveSession(t, leaveOwnersRepository, func(site *harness.Site) {
		site.Write(site.Home+"/.profile", "PATH=$HOME/project/bin:$HOME/bin:$PATH\n")
		site.Shell("mkdir bin ~/bin; ln -s ~/project/mark ~/bin/demo-tool")
		site.Env = append(site.Env, "SHELL=/bin/bash")
	})
	c.prints("cp mark bin/git; command -v git", c.Path("bin/git")+"\n")
	r := c.leave("git push origin main")
	c.expect(r.Success, r)
	c.needsLeave(c.leave("demo-tool"), "sandboxed commands can write")
}

func TestLeavingByRuleWaitsForJobsThatCanWriteTheConfig(t *testing.T) {
	c := leaveSession(t, leaveOwnersRepository)
	id := c.start(harness.Args{"command": "sleep 600", "waitMs": 0})
	c.Shell("git config user.name Renamed")
	c.needsLeave(c.leave("git push origin main"), id)
	c.Must("process_terminate", harness.Args{"processId": id})
	r := c.leave("git push origin main")
	c.expect(r.Success, r)
}
