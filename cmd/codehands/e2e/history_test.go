package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"codehands/cmd/internal/harness"
)

// historyBed is a workspace's files and a client that works there.
type historyBed struct {
	*testing.T
	*harness.Site
	*harness.Client
}

func newHistoryBed(t *testing.T, setUp string) historyBed {
	site := harness.New(t)
	site.Shell(setUp)
	site.Start()
	return historyBed{t, site, site.HTTP()}
}

func (b historyBed) want(what string, got, want any) {
	b.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		b.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

func (b historyBed) wantText(got string, parts ...string) {
	b.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			b.Fatalf("no %q in:\n%s", part, got)
		}
	}
}

func (b historyBed) run(command string) harness.Result {
	b.Helper()
	return b.Must("process_run", harness.Args{"command": command})
}

func (b historyBed) write(path, content string) harness.Result {
	b.Helper()
	return b.Call("fs_writeFile", harness.Args{"path": path, "content": content})
}

// tree describes every name, kind, mode, link and content, git's own included.
func (b historyBed) tree() string {
	return b.Shell(`find . -mindepth 1 -exec ls -ld {} + | awk '{ $2 = $3 = $4 = $5 = $6 = $7 = $8 = ""; print }' | sort; find . -type f -exec cksum {} + | sort`)
}

const historyProject = `mkdir -p src/deep src/empty build
printf 'build/\n.env\n' > .gitignore; echo tracked > src/a.go; echo cached > build/out; echo PORT=1 > .env
printf '\377\000\r\n' > src/deep/binary; echo 'echo hi' > src/run.sh; chmod 750 src/run.sh src/deep; ln -s ../.env src/link`

func historyRemovalIsUndone(b historyBed) {
	b.Shell(historyProject)
	b.InitGit()
	b.Shell("echo untracked > 'src/new file'")
	before := b.tree()

	result := b.run("rm -rf src .env; echo made > made")
	b.want("step", result.Int("step"), 1)
	b.want("the first file", result.Get("results.0.changedFiles.0"), map[string]any{"path": ".env", "change": "deleted"})
	b.wantText(result.Text, `{"path":"made","change":"added"}`, `{"path":"src/new file","change":"deleted"}`)
	b.want("a command that changes nothing", b.run("cat made").Get("step"), nil)

	undo := b.Must("history_undo", harness.Args{})
	b.want("the tree", b.tree(), before)
	b.want("the undo's step", undo.Int("step"), 2)
	b.wantText(undo.String("note"), "ignored folders", "16 MiB")

	b.Must("fs_remove", harness.Args{"path": "build", "recursive": true})
	b.Must("fs_move", harness.Args{"sourcePath": "src", "destinationPath": "new/place"})
	b.write("new/place/a.go", "changed")
	b.Must("history_undo", harness.Args{"through": 3})
	b.want("the tree", b.tree(), before)
}

func TestHistoryUndoesARemovedFolder(t *testing.T) {
	t.Run("here", func(t *testing.T) { historyRemovalIsUndone(newHistoryBed(t, "")) })
	for name, machine := range map[string]func(harness.T) harness.Remote{"ssh": harness.BehindSSH, "prefix": harness.BehindPrefix} {
		t.Run(name, func(t *testing.T) {
			site, remote := harness.New(t), machine(t)
			site.Attach(remote)
			site.Start()
			client := site.HTTP()
			client.Meta = harness.Args{"threadId": "chat"}
			client.Must("workspace_set", harness.Args{"workspace": "far"})
			historyRemovalIsUndone(historyBed{t, remote.Site, client})
		})
	}
}

func TestHistoryOfAnOverwrittenJournal(t *testing.T) {
	b := newHistoryBed(t, "seq 100 > journal.md")
	before := b.Read("journal.md")
	result := b.write("journal.md", "one line\n")
	b.want("replacedLines", result.Int("results.0.replacedLines"), 100)
	b.Must("history_undo", harness.Args{"step": result.Int("step"), "dryRun": true})
	b.want("after a dry run", b.Read("journal.md"), "one line\n")
	b.Must("history_undo", harness.Args{"step": result.Int("step"), "through": true})
	b.want("journal.md", b.Read("journal.md"), before)
	b.want("a second undo", b.Call("history_undo", harness.Args{}).Code(), "NOT_FOUND")
	b.want("an unknown step", b.Call("history_undo", harness.Args{"step": 99}).Code(), "NOT_FOUND")
	b.want("two steps", b.Call("history_undo", harness.Args{"step": 1, "through": 2}).Code(), "INVALID_ARGUMENT")
}

func TestHistoryKeepsTheOwnersEdits(t *testing.T) {
	b := newHistoryBed(t, "echo 1 > before; echo 1 > after")
	b.run("true")
	b.Write("before", "owner\n")
	b.run("echo model | tee before after")
	b.Write("after", "owner\n")
	undo := b.Must("history_undo", harness.Args{})
	b.want("conflict", undo.String("conflicts.0.path"), "after")
	b.want("files", b.Read("before")+b.Read("after"), "owner\nowner\n")
}

func TestHistoryCountsABatchAsOneStep(t *testing.T) {
	b := newHistoryBed(t, "echo old > a")
	before := b.tree()
	batch := b.Must("batch", harness.Args{"calls": []harness.Args{
		{"tool": "fs_writeFile", "args": harness.Args{"path": "a", "content": "new\n"}},
		{"tool": "process_run", "args": harness.Args{"command": "cp a b; echo more >> a"}},
	}})
	b.want("step", batch.Int("step"), 1)
	b.Must("fs_readFile", harness.Args{"path": "b"})
	list := b.Must("history_list", harness.Args{})
	b.want("summary", list.String("steps.0.summary"), "a; cp a b; echo more >> a")
	b.want("another call", list.String("otherCalls.0.summary"), "read b")
	b.wantText(b.Must("history_list", harness.Args{"step": 1}).String("diff"), "-old\n+new\n+more\n", "+++ b/b\n")
	b.Must("history_undo", harness.Args{})
	b.want("the tree", b.tree(), before)
}

func TestHistoryPagesJoinAndHideSecrets(t *testing.T) {
	const secret = "correct-horse-battery-staple-42"
	b := newHistoryBed(t, "echo API_TOKEN="+secret+" > .env")
	b.run(`rm .env; seq 9000 > numbers; printf x > "$(printf 'odd\377name')"`)
	var diff string
	for offset := 0; ; {
		page := b.Must("history_list", harness.Args{"step": 1, "offset": offset})
		if diff += page.String("diff"); page.Get("nextOffset") == nil {
			break
		}
		offset = page.Int("nextOffset")
	}
	b.wantText(diff, "-API_TOKEN=[secret:", "+"+strings.ReplaceAll(strings.TrimSpace(b.Read("numbers")), "\n", "\n+"))
	b.write("second", "x")
	b.want("the older step", b.Must("history_list", harness.Args{"limit": 1, "offset": b.Must("history_list", harness.Args{"limit": 1}).Int("nextOffset")}).Int("steps.0.step"), 1)
}

func TestHistoryLeavesABackgroundJobsChangesUnattributed(t *testing.T) {
	b := newHistoryBed(t, "echo old > a")
	b.write("b", "model")
	b.Must("process_start", harness.Args{"command": "sleep 600"})
	b.Write("a", "perhaps the owner")
	b.want("tool", b.Must("history_list", harness.Args{}).String("steps.0.tool"), "unattributed")
	b.want("the step that stands", b.Must("history_undo", harness.Args{"through": 1}).Int("unattributedSteps.0"), 2)
	b.want("files", []any{b.Read("a"), b.Exists("b")}, []any{"perhaps the owner", false})
	b.Must("history_undo", harness.Args{"step": 2})
	b.want("a", b.Read("a"), "old\n")
}

func TestHistoryRefusesToOverwriteWhatWasNotSeen(t *testing.T) {
	b := newHistoryBed(t, "seq 10 > a")
	read := func(from, to int) { b.Must("fs_readFile", harness.Args{"path": "a", "fromLine": from, "toLine": to}) }
	refused := func(reason string) {
		t.Helper()
		result := b.write("a", "lost")
		b.want("code", result.Code(), "FILE_CHANGED")
		b.wantText(result.Text, reason, "fs_edit")
	}
	read(1, 5)
	refused("only part")
	b.Must("fs_writeFile", harness.Args{"path": "a", "content": "11\n", "append": true})
	refused("only part")
	read(6, 11)
	read(1, 5)
	b.Shell("touch a")
	b.want("after all its pages", b.write("a", "one\n").Code(), "")
	b.want("after its own write", b.write("a", "two\n").Code(), "")
	b.Write("a", "own\n")
	refused("has changed")
	b.want("a", b.Read("a"), "own\n")

	other := b.HTTP()
	other.Meta = harness.Args{"threadId": "another chat"}
	other.Must("fs_writeFile", harness.Args{"path": "a", "content": "other\n"})
	refused("has changed")
	b.Must("fs_writeFile", harness.Args{"path": "a", "content": "forced\n", "force": true})
	b.want("after force", b.write("a", "three\n").Code(), "")
}

func TestHistoryRestoresANestedRepository(t *testing.T) {
	b := newHistoryBed(t, "git init -q lib; echo x > lib/a")
	before := b.tree()
	b.Must("fs_remove", harness.Args{"path": "lib", "recursive": true})
	b.Must("history_undo", harness.Args{})
	b.want("the tree", b.tree(), before)
}

func TestUndoKeepsAFileThatLeftAnIgnoredFolder(t *testing.T) {
	site, client := editingSite(t)
	site.Write(".gitignore", "data/\n")
	site.Write("data/only", "mine")
	client.Must("process_run", harness.Args{"command": "sleep 0.1"}) // a file that is any newer counts as the command's own
	client.Must("process_run", harness.Args{"command": "mv data/only .; touch made"})
	undo := client.Must("history_undo", nil)
	if undo.String("notCovered.0.path") != "only" || site.Read("only") != "mine" || site.Exists("made") {
		t.Errorf("got %s", undo.Text)
	}
}

func TestHistoryCommandsNeedNoRunningCore(t *testing.T) {
	b := newHistoryBed(t, "echo old > a")
	b.write("a", "\x1b]0;title\anew\n")
	b.Stop()
	shown := b.MustRun("history")
	b.wantText(shown, "step 1", "fs_writeFile", "M a", "-old\n", "new\n")
	b.want("an escape reached the terminal", strings.Contains(shown, "\x1b"), false)
	b.wantText(b.MustRun("history", "--json"), `"step": 1`)
	b.wantText(b.MustRun("undo", "--dry-run"), "Would undo step 1")
	b.wantText(b.MustRun("undo"), "Undid step 1", "codehands undo 2")
	b.want("a", b.Read("a"), "old\n")
	b.Write("a", "owner\n")
	conflict := b.Site.Run("undo", "2")
	b.want("exit code", conflict.ExitCode, 1)
	b.wantText(conflict.Stdout, "a: it has changed since")
	b.wantText(b.Site.Run("undo", "last").Stderr, "is not a step")
}

func TestHistoryOutlivesAFolderServedForOneRun(t *testing.T) {
	site := harness.New(t)
	site.Shell("mkdir ../once; echo old > ../once/a")
	folder := site.Path("../once")
	site.Start(folder)
	b := historyBed{t, site, site.HTTP()}
	b.want("code", b.write(folder+"/a", "new").Code(), "")
	b.Stop()
	b.MustRun("undo", "--workspace", folder)
	b.want("a", b.Read("../once/a"), "old\n")
}

func TestHistorySurvivesSIGKILLOfTheRouter(t *testing.T) {
	b := newHistoryBed(t, "mkdir src; for i in 0 1 2 3 4 5 6 7; do seq $i 40000 > src/$i; done")
	before := b.tree()
	random := rand.New(rand.NewPCG(3, 4))
	for round := range 6 {
		first := b.write("marker", "x").Int("step")
		b.run("true")
		busy := make(chan struct{})
		go func(client *harness.Client) {
			defer close(busy)
			for i, err := 0, error(nil); err == nil; i++ {
				_, _ = client.Try(context.Background(), "fs_writeFile", harness.Args{"path": fmt.Sprint("src/", i%8), "content": strings.Repeat(fmt.Sprint(round, i), 50_000)})
				_, _ = client.Try(context.Background(), "process_run", harness.Args{"command": "rm -rf src"})
				_, err = client.Try(context.Background(), "history_undo", harness.Args{})
			}
		}(b.Client)
		time.Sleep(time.Duration(random.IntN(150_000)) * time.Microsecond)
		b.Kill()
		<-busy
		b.Start()
		b.Client = b.HTTP()
		for step := b.Must("history_list", harness.Args{}).Int("steps.0.step"); step >= first; step-- {
			b.Must("history_undo", harness.Args{"step": step})
		}
		b.want("the tree", b.tree(), before)
	}
}
