package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// monorepoSession works in packages/web of a repository in which that and packages/api have changed.
func monorepoSession(t *testing.T, checkout string) processChat {
	t.Helper()
	return processSession(t, func(site *harness.Site) {
		site.Write(".gitignore", "dist/\n")
		site.Write("packages/web/a.txt", "old\n")
		site.Write("packages/api/b.txt", "the sibling's text\n")
		site.InitGit()
		site.Shell("git worktree add -q -b topic ../linked")
		site.Workspace = site.Path("../" + checkout + "/packages/web")
		site.Shell("mkdir dist; echo new | tee a.txt dist/out; echo more >> ../api/b.txt")
		site.Configure(harness.Args{"workspaces": []string{site.Workspace}})
	})
}

func TestASubfolderOfARepositoryGetsGitByTheStepThatItsHintNames(t *testing.T) {
	t.Parallel()
	for checkout, branch := range map[string]string{"project": "main", "linked": "topic"} {
		t.Run(checkout, func(t *testing.T) {
			c := monorepoSession(t, checkout)
			overview := c.Must("repo_query", harness.Args{"mode": "overview"})
			advice := overview.String("hints.0")
			if overview.String("branch") != branch || overview.Get("changedFileCount") != nil || !strings.Contains(advice, "subfolder") {
				t.Fatalf("got %s", overview.Text)
			}
			if changes := repoAsk(c.Client, "changes", nil); len(changes.Hints) != 1 || !strings.Contains(advice, changes.Hints[0]) {
				t.Errorf("got %+v", changes)
			}
			r := c.run("git status")
			c.expect(!r.Success && r.Hint != "" && strings.Contains(advice, r.Hint), r)
			gitDir := c.Home + "/project/.git"
			c.prints("ls ../.. ..; test ! -e "+gitDir, "..:\nweb\n\n../..:\npackages\n")

			var entry struct {
				Path    string       `json:"path"`
				Sandbox harness.Args `json:"sandbox"`
			}
			follow := func(text string) {
				if err := json.Unmarshal([]byte(text), &entry); err != nil {
					t.Fatalf("%v in %s", err, advice)
				}
				c.Configure(harness.Args{"workspaces": []any{entry}})
			}
			follow(regexp.MustCompile(`\{.*\}`).FindString(advice))
			got := repoAsk(c.Client, "overview", nil)
			if got.Branch != branch || repoPaths(got.Status) != "a.txt" || got.FileCount != 1 || len(got.RecentCommits) != 1 || got.Hints != nil {
				t.Errorf("got %+v", got)
			}
			if diff := repoAsk(c.Client, "changes", harness.Args{"includeDiff": true}).Diff; !strings.Contains(diff, "+++ b/a.txt") || strings.Contains(diff, "b.txt") {
				t.Errorf("got %s", diff)
			}
			r = c.run("git commit -m Web a.txt")
			c.expect(!r.Success && strings.Contains(r.Hint, `"`+gitDir+`" to this workspace's sandbox.writable`), r)

			follow(`{"sandbox":{` + regexp.MustCompile(`"writable":\[.*?\]`).FindString(advice) + `}}`)
			c.prints("git commit -qm Web a.txt; git status --short", " M ../api/b.txt\n")
			// A repository of the workspace's own must not lift the locks.
			for _, first := range []string{"true", "git init -q", "true"} {
				c.prints(first, "")
				for _, file := range []string{gitDir + "/config", gitDir + "/hooks/pre-commit", "../api/b.txt"} {
					r = c.run("echo >> " + file)
					c.expect(!r.Success, r)
				}
				c.Shell("git -C .. config owner.replaced yes")
			}
		})
	}
}
