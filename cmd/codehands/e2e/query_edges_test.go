package e2e

import (
	"fmt"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestUTF16OutputWithNoMarkIsMasked(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write(".env", "API_TOKEN=Hidden4Value2q\n")
		site.Write("log.txt", editingUTF16("first\r\nsent Hidden4Value2q\r\n"))
	})
	for _, command := range []string{"tail -c +3 log.txt", "tail -n 2 log.txt"} {
		r := c.run(command + `; printf '\377'; find log.txt .env -print0`)
		c.expect(strings.Contains(r.Stdout, "sent [secret:") && strings.HasSuffix(r.Stdout, "log.txt\x00.env\x00"), r)
	}
}

func TestOutsizedPatternsAreRefused(t *testing.T) {
	_, client := editingSite(t)
	costly := strings.Repeat("a{1000}", 5)
	for tool, args := range map[string]harness.Args{
		"process_start": {"command": "true", "waitFor": costly},
		"process_read":  {"processId": "p-1", "grep": costly},
		"repo_query":    {"mode": "search", "query": costly, "patternType": "regex", "searchIn": "path"},
	} {
		if result := client.Call(tool, args); result.Code() != "INVALID_ARGUMENT" || !strings.Contains(result.Text, "5000 steps") {
			t.Errorf("%s: %s", tool, result.Text)
		}
	}
}

func TestSearchSaysWhenALateNULHidesMatches(t *testing.T) {
	site, client := editingSite(t)
	site.Shell(`{ echo needle; seq 200000; printf '\0'; } > late.log; echo needle 1 > plain; printf '\0needle' > data.bin`)
	for _, args := range []harness.Args{{"query": "needle"}, {"query": "needle", "output": "count"}, {"query": "1"}} {
		if found := repoAsk(client, "search", args); repoPaths(found.Matches) != "plain" || !strings.Contains(strings.Join(found.Hints, ""), "1 matching files that hold a NUL") {
			t.Errorf("%v: %+v", args, found)
		}
	}
	for _, args := range []harness.Args{{"query": "needle", "path": "late.log"}, {"query": "needle", "output": "count", "glob": "!*.log"}} {
		if found := repoAsk(client, "search", args); found.Total != 1 || len(found.Hints) > 0 {
			t.Errorf("%v: %+v", args, found)
		}
	}
}

func TestSearchRefusesAPageTooDeepInOneFile(t *testing.T) {
	site, client := editingSite(t)
	site.Write("f", strings.Repeat("a\n", 1_000_002))
	if result := client.Call("repo_query", harness.Args{"mode": "search", "query": "a", "offset": 1_000_001}); result.Code() != "LIMIT_REACHED" {
		t.Errorf("got %s", result.Text)
	}
}

func TestChangedFilesShareTheResponse(t *testing.T) {
	_, client := editingSite(t)
	var requests []harness.Args
	for i := range 16 {
		requests = append(requests, harness.Args{"command": fmt.Sprintf("seq -f '%d-%%g-%s' 50 | xargs touch", i, filler(100))})
	}
	result := client.Must("process_run", harness.Args{"requests": requests})
	if len(result.Text) > 60_000 || result.Get("results.0.changedFilesTotal") != 50.0 || result.String("results.0.changedFiles.0.path") == "" {
		t.Errorf("%d characters: %.2000s", len(result.Text), result.Text)
	}
}

func TestChangesGivesUntrackedFilesTheirModes(t *testing.T) {
	site, client := editingSite(t)
	site.Write("kept", "x\n")
	site.InitGit()
	site.Shell("mkdir bin; echo true | tee plain 'bin/run it' > -; chmod +x bin/* ./-; ln -s plain link; git init -q nested")
	for _, c := range []struct{ change, path, want string }{
		{"true", ".", "100755 100755 120000 100644 100644"},
		{"true", "bin", "100755"},
		{"git config core.fileMode false", "bin", "100644"},
	} {
		site.Shell(c.change)
		diff := repoAsk(client, "changes", harness.Args{"includeDiff": true, "path": c.path}).Diff
		var modes []string
		for _, rest := range strings.Split(diff, "new file mode ")[1:] {
			modes = append(modes, rest[:6])
		}
		if strings.Join(modes, " ") != c.want {
			t.Errorf("%+v: %s", c, diff)
		}
	}
}
