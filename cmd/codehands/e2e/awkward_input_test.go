package e2e

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestACommandsUTF16OutputIsKeptAndMasked(t *testing.T) {
	site, client := editingSite(t)
	site.Write("log.txt", editingUTF16("first\r\nsent "+editingToken+"\nlast\r\n"))
	stdout := client.Must("process_run", harness.Args{"command": "cat log.txt"}).String("results.0.stdout")
	if !strings.Contains(stdout, "first\nsent [secret:") || !strings.HasSuffix(stdout, "]\nlast\n") {
		t.Errorf("got %q", stdout)
	}
}

func TestChangesShowsAPathThatWasDeleted(t *testing.T) {
	site, client := editingSite(t)
	for _, name := range []string{"a.txt", "old/deep/[b].txt", "other.txt"} {
		site.Write(name, "gone\n")
	}
	site.InitGit()
	site.Shell("rm -r a.txt old other.txt")
	for path, want := range map[string]string{"a.txt": "a.txt", "old": "old/deep/[b].txt", "old/deep/[b].txt": "old/deep/[b].txt"} {
		result := client.Must("repo_query", harness.Args{"mode": "changes", "path": path, "includeDiff": true})
		if result.Int("total") != 1 || result.String("changes.0.path") != want || !strings.HasSuffix(result.String("diff"), "\n-gone\n") {
			t.Errorf("%s: %s", path, result.Text)
		}
	}
	typo := client.Call("repo_query", harness.Args{"mode": "changes", "path": "typo.txt"})
	if typo.Code() != "NOT_FOUND" || typo.String("path") != site.Path("typo.txt") {
		t.Error(typo.Text)
	}
}

func TestAFoldersNameIsNeverTakenForAFiles(t *testing.T) {
	_, client := editingSite(t)
	for tool, args := range map[string]harness.Args{
		"fs_writeFile":  {"path": "downloads/", "content": "x"},
		"fs_applyPatch": editingPatch("*** Add File: downloads/\n+x\n"),
		"fs_transfer":   {"direction": "upload", "path": "downloads/"},
		"http_request":  {"url": "http://127.0.0.1:8080/", "saveAs": "downloads/"},
	} {
		if result := client.Call(tool, args); result.Code() != "NOT_A_FILE" {
			t.Errorf("%s: %s", tool, result.Text)
		}
	}
}

func TestAJobsOutputStaysMaskedAfterARestart(t *testing.T) {
	const value = "Zk39vQp81LmXw72Tt"
	site, client := editingSite(t)
	site.Write("node_modules/demo/.env", "DB_PASSWORD="+value+"\n")
	started := client.Must("process_start", harness.Args{"command": "cut -d= -f2 node_modules/demo/.env", "waitMs": 40_000})
	site.Restart()
	read := site.HTTP().Must("process_read", harness.Args{"processId": started.String("results.0.processId")})
	for _, result := range []harness.Result{started, read} {
		if !strings.HasPrefix(result.String("results.0.chunks.0.text"), "[secret:") {
			t.Error(result.Text)
		}
	}
}

func TestAPatchWithACwdExpandsTheHome(t *testing.T) {
	site, client := editingSite(t)
	site.Write("sub/keep", "")
	patch := editingPatch("*** Add File: ~/project/a.txt\n+a\n*** Add File: ~$b.txt\n+b\n")
	patch["cwd"] = "sub"
	if result := client.Must("fs_applyPatch", patch); !site.Exists("a.txt") || !site.Exists("sub/~$b.txt") {
		t.Error(result.Text)
	}
}
