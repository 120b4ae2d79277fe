package gate

import (
	"os"
	"strings"
	"testing"

	"codehands/policy"
	"codehands/router/state"
)

const commit = "git add -A && git commit -q --allow-empty -m change"

func (f *fixture) withIdentity() *fixture {
	f.write(".gitconfig", "[user]\nname = The \\\"O\\\" Owner\nemail = owner@example.com\n[http]\nextraHeader = Authorization: hidden\n")
	return f
}

func TestTheOwnersToolsCarryOverButNotTheirSecrets(t *testing.T) {
	f := newFixture(t).withIdentity()
	t.Setenv("OWNERS_KEY", "hidden")
	f.write(".profile", "echo Welcome; PATH=$HOME/bin:$HOME:$PATH\n")
	f.write("tools/v2/demo-tool", "#!/bin/sh\necho demo\n")
	f.write("tools/v2/licence-key", "hidden")
	f.write(".pyenv/version", "3")
	f.write(".ssh/id", "hidden")
	f.write(".config/git/ignore", "*.local\n")
	f.owner("mkdir bin; ln -s v2 tools/current; ln -s ../tools/current/demo-tool bin/demo-tool; git init -q app")
	f.works("app", "demo-tool", `cat "$PYENV_ROOT/version"`, "rg hello", "touch a.local ~/cache", commit,
		`[ "$(git log -1 --format=%an)" = 'The "O" Owner' ]`, "git check-ignore a.local")
	f.fails("app", `cat "$OWNER/.ssh/id"`, `cat "$OWNER/tools/v2/licence-key"`, `cat "$OWNER/.codehands/config.json"`,
		`touch "$OWNER/new"`, `touch "$OWNER/bin/new"`, "env | grep hidden", "git config --list | grep hidden",
		"grep -as hidden /proc/[0-9]*/environ", "grep . /etc/shadow")
}

func TestAWorkspaceFolderOnPathIsNeverTrusted(t *testing.T) {
	f := newFixture(t)
	f.write(".ssh/id", "hidden")
	for _, program := range []string{"npm", "go", "pip3", "git", "id"} {
		f.write("app/.venv/bin/"+program, "#!/bin/sh\n: > '"+f.home+"/ran'\n")
	}
	f.write(".profile", "id")
	f.owner("ln -s ../.ssh app/bin")
	t.Setenv("PATH", f.home+"/app/.venv/bin:"+f.home+"/app/bin:/usr/bin:/bin")
	f.fails("app", "cat bin/id")
	if f.read("ran") != "missing" {
		t.Error("a program in the workspace ran outside the sandbox")
	}
}

func TestProtectionIsRenewedAfterTheOwnerChangesGit(t *testing.T) {
	f := newFixture(t).withIdentity()
	f.works("app", "echo kept > /tmp/note")
	for _, change := range []string{"git init -q app", "git -C app config a.b c", "rm -r app/.git/hooks", "mv app/.git old; git init -q app"} {
		f.owner(change)
		f.fails("app", "echo >> .git/config", "touch .git/hooks/pre-commit", "mv .git aside", "mv .git/hooks .git/aside")
		f.works("app", commit, "cat /tmp/note")
	}
	before := must(f.workspace("app").confined(t.Context()))
	f.works("app", commit, "git checkout -qb topic", "git gc -q")
	if before.stale(t.Context()) {
		t.Error("everyday git made the sandbox stale")
	}
}

func TestLinkedWorktreesAndSubmodulesCanCommit(t *testing.T) {
	f := newFixture(t).withIdentity()
	f.owner("git init -q app; cd app; " + commit + "; git worktree add -q ../linked; git init -q ../outer; cd ../outer; git -c protocol.file.allow=always submodule -q add ../app part")
	f.configure(`"workspaces": ["~/linked", "~/outer/part"]`)
	for _, name := range []string{"linked", "part"} {
		f.works(name, "echo x > a.txt", commit)
		f.fails(name, `touch "$(git rev-parse --git-common-dir)/hooks/x"`, "git config a.b c", "echo > .git", `cat "$OWNER/app/README"`)
	}
}

func TestPlantedFilesOpenNothingToTheNextSandbox(t *testing.T) {
	for _, plant := range []string{
		`echo "gitdir: $OWNER/other/.git" > .git`,
		`echo "gitdir: $OWNER/other/.git/worktrees/linked" > .git`,
		`ln -s "$OWNER/other/.git" .git`,
		`ln -s "$OWNER/other" .aws; ln -s "$OWNER/other" .agents; mkdir .git; ln -s "$OWNER/other/.git/config" .git/config`,
	} {
		t.Run("", func(t *testing.T) {
			f := newFixture(t).withIdentity()
			f.owner("git init -q other; cd other; " + commit + "; git worktree add -q ../linked")
			f.works("app", plant)
			f.open()
			f.fails("app", `cat "$OWNER/other/.git/config"`, "cat .git/config")
		})
	}
}

func TestANestedWorkspaceCannotBeRedirected(t *testing.T) {
	f := newFixture(t)
	f.write("private/key", "hidden")
	f.owner("ln -s ../private app/inner")
	f.configure(`"workspaces": ["~/app", "~/app/inner"]`)
	_, err := f.begin(Caller{}).Workspace(t.Context(), "inner", "")
	f.wantCode(err, policy.OutsideWorkspace)
}

func TestProtectedFoldersInsideAWorkspace(t *testing.T) {
	f := newFixture(t)
	f.state = state.Dir(f.home + "/app/var/state")
	f.write("app/third/lib/a", "kept")
	f.configure(`"workspaces": ["~/app", {"path": "~/app/third/lib", "readOnly": true}]`)
	f.fails("app", "cat var/state/config.json", "touch var/state/x", "mv var aside", "echo > third/lib/a", "mv third aside")
	f.works("app", "touch var/x", "cat third/lib/a")
}

func TestTakingARightAwayEndsTheSandbox(t *testing.T) {
	f := newFixture(t)
	f.write("data/a", "shared")
	first := must(f.workspace("app").confined(t.Context()))
	f.configure(`"workspaces": ["~/app"], "sandbox": {"writable": ["~/data"]}`)
	f.works("app", `echo more >> "$OWNER/data/a"`)
	second := must(f.workspace("app").confined(t.Context()))
	if !first.Alive() || !first.stale(t.Context()) {
		t.Error("with more rights, the old sandbox must live on but take no input")
	}
	f.configure(`"workspaces": ["~/app"]`)
	f.fails("app", `cat "$OWNER/data/a"`)
	<-second.Done()
	if notices := strings.Join(f.begin(Caller{}).Finish(Outcome{}).Notices, " "); !strings.Contains(notices, "restart them") {
		t.Errorf("got the notices %q", notices)
	}
}

func TestRegistriesComeFromTheOwnersToolsOnly(t *testing.T) {
	f := newFixture(t)
	f.write("bin/npm", "#!/bin/sh\n[ -e .npmrc ] && host=project.example || host=mirror.example\necho \"{\\\"registry\\\": \\\"https://me:hidden@$host/\\\"}\"\n")
	f.write("app/.npmrc", "")
	t.Setenv("PATH", f.home+"/bin:"+os.Getenv("PATH"))
	t.Chdir(f.home + "/app")
	site := f.workspace("app").site
	if site.permitHost("mirror.example", 443) != nil || site.permitHost("project.example", 443) == nil {
		t.Error("only the owner's mirror may be allowed")
	}
	f.works("app", `[ "$(cat "$NPM_CONFIG_GLOBALCONFIG")" = registry=https://mirror.example/ ]`)
}
