package e2e

import (
	"os"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestACommandRunsInTheFolderThatReplacedItsWorkspace(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Write("a.txt", "old\n") })
	c.prints("cat a.txt", "old\n")
	c.Shell(`mv "$PWD" ../before; mkdir "$PWD"; echo new > "$PWD/a.txt"`)
	c.prints("cat a.txt; touch made", "new\n")
	if !c.Exists("made") {
		t.Error("the command wrote to the folder that was moved away")
	}
}

func TestAListingShowsTheFolderThatReplacedItsWorkspace(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Write("old.txt", "") })
	c.Must("fs_readDirectory", harness.Args{"path": "."})
	c.Shell(`mv "$PWD" ../before; mkdir "$PWD"; touch "$PWD/new.txt"`)
	if got := c.Must("fs_readDirectory", harness.Args{"path": "."}).Text; !strings.Contains(got, "new.txt") || strings.Contains(got, "old.txt") {
		t.Errorf("got %s", got)
	}
}

func TestASearchReadsTheFolderThatReplacedItsWorkspace(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write("a.txt", "old word\n")
		site.InitGit()
	})
	search := harness.Args{"mode": "search", "query": "word"}
	c.Must("repo_query", search)
	c.Shell(`mv "$PWD" ../before; git clone -q ../before "$PWD"; echo new word > "$PWD/a.txt"`)
	if got := c.Must("repo_query", search); got.String("matches.0.text") != "new word" {
		t.Errorf("got %s", got.Text)
	}
}

func TestCommandsOutliveAClearedCache(t *testing.T) {
	c := processSession(t)
	private, isPrivate := strings.CutSuffix(c.run(`printf %s "$HOME"`).Stdout, "/home")
	if !isPrivate || !strings.Contains(private, "/codehands/sandboxes/") {
		t.Fatalf("the private folders are in %q", private)
	}
	if err := os.RemoveAll(private); err != nil {
		t.Fatal(err)
	}
	c.prints("touch ~/a /tmp/a && echo written", "written\n")
}

// The call races with the news of the death, so it is tried a few times.
func TestALostExecutorIsNotTakenForAChangeOfRights(t *testing.T) {
	c := processSession(t)
	for range 3 {
		c.start(harness.Args{"command": "echo up; sleep 600", "waitFor": "up"})
		shared, _ := os.FindProcess(c.server.Executors()[0])
		if err := shared.Kill(); err != nil {
			t.Fatal(err)
		}
		harness.Eventually(t, "a command runs", func() bool {
			r := c.run("true")
			c.expect(!strings.Contains(r.raw, "git set-up"), r)
			return r.Success
		})
	}
}
