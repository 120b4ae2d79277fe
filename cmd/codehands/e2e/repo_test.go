package e2e

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"codehands/cmd/internal/harness"
)

type repoItem struct {
	Path, Text, Context, Type, Code, From, Kind string
	Line, Count, Added, Deleted                 int
	Binary, Staged                              bool
}

type repoAnswer struct {
	Total, NextOffset, NextDiffOffset, FileCount, ChangedFileCount int
	Truncated                                                      bool
	Branch, Instructions, Diff                                     string
	Hints                                                          []string
	Matches, Entries, Status, Changes, Findings                    []repoItem
	RecentCommits                                                  []struct{ Subject string }
}

func repoAsk(client *harness.Client, mode string, args harness.Args) repoAnswer {
	all := harness.Args{"mode": mode}
	maps.Copy(all, args)
	return client.Must("repo_query", all).Decode[repoAnswer]()
}

func repoPaths(items []repoItem) string {
	var paths []string
	for _, item := range items {
		paths = append(paths, item.Path)
	}
	return strings.Join(paths, " ")
}

func TestSearchSkipsWhatIsIgnoredAndSaysSo(t *testing.T) {
	for inGit, dependencies := range map[bool]int{false: 20_000, true: 60} {
		site := harness.New(t)
		site.Write(".gitignore", "build/*\n*.log\n")
		site.Write("src/a.go", "needle\n")
		if inGit {
			site.InitGit()
		}
		site.Shell("mkdir -p node_modules/dep build/out empty; echo needle | tee build/out/b.go src/c.log")
		for i := range dependencies {
			if err := os.Link(site.Path("src/c.log"), site.Path(fmt.Sprint("node_modules/dep/", i))); err != nil {
				t.Fatal(err)
			}
		}
		site.Start()
		client := site.HTTP()

		found := repoAsk(client, "search", harness.Args{"query": "needle"})
		if repoPaths(found.Matches) != "src/a.go" || !strings.Contains(strings.Join(found.Hints, ""), "node_modules, build/out, src/c.log") {
			t.Errorf("search: %+v", found)
		}
		if tree := repoAsk(client, "tree", nil); repoPaths(tree.Entries) != ".gitignore build empty src src/a.go" || !slices.Equal(tree.Hints, found.Hints) {
			t.Errorf("tree: %+v", tree)
		}
		for want, args := range map[int]harness.Args{
			dependencies:     {"path": "node_modules/dep"},
			dependencies + 3: {"includeIgnored": true},
			1:                {"path": "src/c.log"},
			0:                {"glob": "*.log"},
		} {
			args["query"] = "needle"
			if got := repoAsk(client, "search", args); got.Total != want || len(got.Matches) != min(want, 50) {
				t.Errorf("%v: %d of %d matches, want %d", args, len(got.Matches), got.Total, want)
			}
		}
		if got := repoAsk(client, "search", harness.Args{"query": "needle", "path": "build/out"}); repoPaths(got.Matches) != "build/out/b.go" {
			t.Errorf("in an ignored folder: %+v", got)
		}
	}
}

func TestAnIgnoredFolderIsReachedByName(t *testing.T) {
	for _, inGit := range []bool{false, true} {
		site, client := editingSite(t)
		site.Write(".gitignore", "build/*\n!build/.keep\nlogs/\n*.log\n/dist/**\n!README.md\n")
		site.Write("app/.ignore", "/cache\n")
		if inGit {
			site.InitGit()
		}
		site.Shell("mkdir -p build dist src/inner; touch build/.keep dist/README.md")
		site.Write("own/.gitignore", "*\n")
		site.Write("logs/clone/.gitignore", "*.log\n")
		site.Shell("git init -q logs/clone; touch logs/clone/kept")
		for folder, want := range map[string]int{"build": 1, "logs/old": 1, "dist": 1, "app/cache": 1, "own": 1, "src": 0, "logs/clone": 0} {
			site.Write(folder+"/a.log", "needle\n")
			if found := repoAsk(client, "search", harness.Args{"query": "needle", "path": folder}); found.Total != want {
				t.Errorf("%s, in git %v: %+v", folder, inGit, found)
			}
		}
		if overview := repoAsk(client, "overview", harness.Args{"path": "logs/old"}); overview.FileCount != 1 {
			t.Errorf("in git %v: %+v", inGit, overview)
		}
	}
}

func TestRepeatedQueriesSeeWhatTheOwnerChanged(t *testing.T) {
	site, client := editingSite(t)
	site.Write(".gitignore", "*.log\n")
	site.Write("src/a", "needle\n")
	site.InitGit()
	site.Shell("git commit -q --allow-empty -m second; git rev-parse HEAD > .git/shallow")
	client.Must("process_run", harness.Args{"command": "true"}) // every folder is watched after this
	for _, c := range []struct {
		change, skipped string
		files, commits  int
	}{
		{"true", "", 2, 1},
		{"rm .git/shallow; touch src/b.log", "src/b.log", 2, 2},
		{"echo b.log > .git/info/exclude; echo a > .gitignore", "src/a, src/b.log", 2, 2},
		{": > .git/info/exclude; git rm -q --cached src/a", "src/a", 2, 2},
		{"mkdir -p src/new/deep", "src/a", 2, 2},
		{"touch src/new/deep/a", "src/a, src/new/deep/a", 2, 2},
	} {
		site.Shell(c.change)
		hint := strings.Join(repoAsk(client, "search", harness.Args{"query": "needle"}).Hints, "")
		if named, _, _ := strings.Cut(strings.TrimPrefix(hint, "Skipped as ignored: "), ". "); named != c.skipped {
			t.Errorf("after %s: %q", c.change, hint)
		}
		if overview := repoAsk(client, "overview", nil); overview.FileCount != c.files || len(overview.RecentCommits) != c.commits {
			t.Errorf("after %s: %+v", c.change, overview)
		}
	}
}

func TestSearchOptions(t *testing.T) {
	site, client := editingSite(t)
	site.Write("a.go", "one\nfunc Run() {\n\trun(1)\n}\n")
	site.Write("pkg/déjà vu.go", "-run\r\n")
	site.Write("pkg/wide.txt", editingUTF16("x\r\nrun=on\r\n"))
	site.Write("pkg/odd\nname:1", "run\n")
	site.Write("data.bin", "\x00run")
	site.Write("z.js", strings.Repeat("語", 100_000)+"run here"+strings.Repeat("語", 100_000))
	for want, args := range map[string]harness.Args{
		"a.go a.go pkg/déjà vu.go pkg/odd\nname:1 pkg/wide.txt z.js": {"query": "run"},
		"a.go":                {"query": "Run(", "caseSensitive": true},
		"pkg/déjà vu.go":      {"query": "-run$", "patternType": "regex"},
		"a.go pkg/déjà vu.go": {"query": "*.GO", "patternType": "glob"},
		"pkg/wide.txt":        {"query": "WIDE", "searchIn": "path"},
		"pkg/wide.txt z.js":   {"query": "run", "glob": "*.{txt,js}", "output": "files"},
		"a.go z.js":           {"query": "run", "glob": "!pkg/**", "output": "files"},
		"data.bin":            {"query": "run", "path": "data.bin"},
	} {
		if got := repoPaths(repoAsk(client, "search", args).Matches); got != want {
			t.Errorf("%v: got %q, want %q", args, got, want)
		}
	}

	all := repoAsk(client, "search", harness.Args{"query": "run", "contextLines": 1}).Matches
	if want := (repoItem{Path: "a.go", Line: 2, Text: "func Run() {", Context: "1\tone\n2\tfunc Run() {\n3\t\trun(1)\n"}); all[0] != want {
		t.Errorf("got %+v", all[0])
	}
	if all[2].Text != "-run" || all[4].Text != "run=on" || all[4].Line != 2 {
		t.Errorf("CRLF and UTF-16: %+v", all[2:5])
	}
	if text := all[5].Text; len(text) > 400 || !strings.Contains(text, "語run here語") || strings.Contains(text, "\uFFFD") {
		t.Errorf("a long line: %q", text)
	}
	if counted := repoAsk(client, "search", harness.Args{"query": "run", "output": "count"}); counted.Total != 6 || counted.Matches[0].Count != 2 {
		t.Errorf("a count: %+v", counted)
	}

	for _, args := range []harness.Args{
		{"query": ""},
		{"query": "a\nb"},
		{"query": "(", "patternType": "regex"},
		{"query": "(", "patternType": "regex", "searchIn": "path"},
		{"query": "[", "patternType": "glob"},
	} {
		args["mode"] = "search"
		if result := client.Call("repo_query", args); result.Code() != "INVALID_ARGUMENT" {
			t.Errorf("%v: %s", args, result.Text)
		}
	}
}

func TestSearchPagesJoin(t *testing.T) {
	site, client := editingSite(t)
	var want []repoItem
	for file, lines := range []int{3, 1, 700, 40, 30_000, 2} {
		var text strings.Builder
		for line := range lines {
			fmt.Fprintf(&text, "hit %d of a file\n", line)
			want = append(want, repoItem{Path: fmt.Sprint("f", file), Line: line + 1, Text: fmt.Sprintf("hit %d of a file", line)})
		}
		site.Write(fmt.Sprint("f", file), text.String())
	}
	// Few matches are collected in one run; many are counted first.
	for glob, total := range map[string]int{"f[0-3]": 744, "*": len(want)} {
		var got []repoItem
		for offset, sizes := 0, []int{2, 1, 699, 5000}; got == nil || offset > 0 && offset < 3000; sizes = append(sizes[1:], sizes[0]) {
			page := repoAsk(client, "search", harness.Args{"query": "hit", "glob": glob, "offset": offset, "maxResults": sizes[0]})
			if page.Total != total || page.Truncated != (page.NextOffset > 0) {
				t.Fatalf("at %d the total is %d, not %d", offset, page.Total, total)
			}
			got, offset = append(got, page.Matches...), page.NextOffset
		}
		if diff := cmp.Diff(want[:len(got)], got); diff != "" || len(got) < min(total, 3000) {
			t.Errorf("%s: %s", glob, diff)
		}
	}
	deep := repoAsk(client, "search", harness.Args{"query": "hit", "offset": 5744, "maxResults": 1, "contextLines": 1}).Matches
	if deep[0].Context != "5000\thit 4999 of a file\n5001\thit 5000 of a file\n5002\thit 5001 of a file\n" {
		t.Errorf("a late page: %+v", deep)
	}
}

func TestSearchOfAMillionMatches(t *testing.T) {
	site := harness.New(t)
	site.Shell("seq 1000000 | sed 's/^/a match /' | split -l 250000")
	server := site.Start()
	found := repoAsk(site.HTTP(), "search", harness.Args{"query": "match", "offset": 749_999})
	if found.Total != 1_000_000 || found.Matches[1].Text != "a match 750001" {
		t.Errorf("got %d, starting with %+v", found.Total, found.Matches[:2])
	}
	peaksBelow(t, server, usualMegabytes)
}

func TestOverviewAndChanges(t *testing.T) {
	site, client := editingSite(t)
	site.Write("README.md", "# Demo\n")
	site.Shell("mkdir many; (cd many; seq 3000 | xargs touch); seq 30 > moved; seq 3 > café; echo x > gone; printf '\\0' > blob")
	if plain := repoAsk(client, "overview", nil); plain.FileCount != 3005 || plain.Branch != "" || plain.Instructions != "# Demo\n" {
		t.Errorf("outside git: %+v", plain)
	}
	if plain := repoAsk(client, "changes", nil); len(plain.Hints) != 1 {
		t.Errorf("changes outside git: %+v", plain)
	}
	site.Shell("git init -q; git add café")
	if unborn := repoAsk(client, "changes", harness.Args{"path": "café"}); !slices.Equal(unborn.Changes, []repoItem{{Path: "café", Added: 3, Staged: true}}) {
		t.Errorf("before the first commit: %+v", unborn)
	}

	site.InitGit()
	site.Shell("git checkout -qb topic; git commit -q --allow-empty -m 'Start the topic'; git mv moved many/here; rm gone; seq 2 5 > café; printf '\\0\\0' > blob")
	site.Write("AGENTS.md", "Run make.\nThen test.")
	overview := repoAsk(client, "overview", nil)
	if overview.Branch != "topic" || overview.FileCount != 3005 || overview.ChangedFileCount != 5 ||
		overview.RecentCommits[0].Subject != "Start the topic" || overview.Instructions != "Run make.\nThen test." {
		t.Errorf("got %+v", overview)
	}
	if inner := repoAsk(client, "overview", harness.Args{"path": "many"}); inner.FileCount != 3001 || repoPaths(inner.Status) != "many/here" {
		t.Errorf("in a folder: %+v", inner)
	}

	whole := repoAsk(client, "changes", harness.Args{"includeDiff": true})
	want := []repoItem{
		{Path: "blob", Binary: true}, {Path: "café", Added: 2, Deleted: 1}, {Path: "gone", Deleted: 1},
		{Path: "many/here", From: "moved", Staged: true}, {Path: "AGENTS.md", Added: 2},
	}
	if diff := cmp.Diff(want, whole.Changes); diff != "" || whole.Status[1].Code != " M" || !strings.Contains(whole.Diff, "+Then test.") {
		t.Errorf("%s\n%+v", diff, whole)
	}
	joined := ""
	for offset := 0; offset > 0 || joined == ""; {
		page := repoAsk(client, "changes", harness.Args{"includeDiff": true, "maxDiffChars": 70, "diffOffset": offset})
		joined, offset = joined+page.Diff, page.NextDiffOffset
	}
	if joined != whole.Diff {
		t.Errorf("the pages join to\n%s\nnot\n%s", joined, whole.Diff)
	}

	site.Shell("git add -A; git commit -qm one; git checkout -q -; echo other > café; git commit -qam two; git merge topic || true")
	if merging := repoAsk(client, "overview", nil); merging.FileCount != 3005 || merging.RecentCommits[0].Subject != "two" {
		t.Errorf("with a conflict: %+v", merging)
	}
	if got := client.Must("repo_query", harness.Args{"mode": "overview"}).Text; !strings.Contains(got, `"code":"UU","staged":false`) {
		t.Errorf("a conflict is not staged: %.600s", got)
	}
	site.Shell("git rm -qrf many")
	if emptied := repoAsk(client, "overview", nil); emptied.FileCount != 4 {
		t.Errorf("after the index changed: %+v", emptied)
	}
}

func TestRepoQueryShowsNoSecret(t *testing.T) {
	site, client := editingSite(t)
	key := "-----BEGIN " + "PRIVATE KEY-----\n"
	for i := range 30 {
		key += fmt.Sprintf("KeyBody%02d%s\n", i, strings.Repeat("aB3", 18)+"z")
	}
	key += "-----END " + "PRIVATE KEY-----\n"
	site.Write("id.pem", key)
	site.Write(".gitignore", ".env\n")
	site.Write("prod.env", "DB_PASSWORD=Removed9Value7x\n")
	site.Write("conf", strings.Repeat("x", 60)+" "+editingToken+"\n1\n2\n3\n4\n5\n")
	site.InitGit()
	site.Write(".env", "API_TOKEN=Ignored4Value2q\n")
	site.Write("id.pem", strings.Replace(key, "KeyBody15", "KeyBody99", 1))
	site.Write("min.js", "Ignored4Value2q "+strings.Repeat("x ", 500)+editingToken+strings.Repeat(" y", 40)+" marker "+strings.Repeat("z ", 500))
	site.Write("locked.docx", "\x88\x7d\x0a\x00 rest")
	site.Configure(harness.Args{"encryptedFileMarkers": []string{"88 7d 0a"}})
	site.Shell("echo 6 >> conf; rm prod.env")

	for _, args := range []harness.Args{
		{"mode": "search", "query": "ghp_"},
		{"mode": "search", "query": "marker"},
		{"mode": "search", "query": "Value", "includeIgnored": true},
		{"mode": "search", "query": "Body14", "contextLines": 2},
		{"mode": "changes", "includeDiff": true},
		{"mode": "scan"},
	} {
		result := client.Must("repo_query", args)
		for _, secret := range []string{editingToken[4:10], editingToken[32:], "KeyBody", "Removed9", "Ignored4"} {
			if result.Int("total") == 0 || strings.Contains(result.Text, secret) {
				t.Errorf("%v shows %s, or nothing: %s", args, secret, result.Text)
			}
		}
	}
	if got := repoPaths(repoAsk(client, "scan", nil).Findings); got != ".env conf id.pem locked.docx min.js min.js" {
		t.Errorf("scan found %s", got)
	}
}

func TestRepoQueryWithNoSandboxRunsNothingAndHidesTheState(t *testing.T) {
	site := harness.New(t)
	site.Write("a.txt", "one\n")
	site.Write(".gitattributes", "*.txt filter=x=y diff=x\n")
	site.InitGit()
	site.Shell(`for key in core.fsmonitor filter.x=y.clean diff.x.textconv diff.x.command diff.external; do git config $key "touch $PWD/ran; cat"; done
		echo two > a.txt; git diff </dev/null >/dev/null 2>&1 || true; rm ran`)
	site.Env = append(site.Env, "XDG_CACHE_HOME="+site.Path("cache"))
	site.Write("cache/codehands/private.txt", "two\n")
	site.Configure(harness.Args{"sandbox": harness.Args{"enabled": false}})
	site.Start()
	client := site.HTTP()

	changes := repoAsk(client, "changes", harness.Args{"includeDiff": true})
	if repoPaths(changes.Changes) != "a.txt" || !strings.HasSuffix(changes.Diff, "-one\n+two\n") {
		t.Errorf("changes: %+v", changes)
	}
	if overview := repoAsk(client, "overview", nil); overview.ChangedFileCount != 1 {
		t.Errorf("overview: %+v", overview)
	}
	if found := repoAsk(client, "search", harness.Args{"query": "two", "includeIgnored": true}); repoPaths(found.Matches) != "a.txt" {
		t.Errorf("search: %+v", found)
	}
	if site.Exists("ran") {
		t.Error("a program from the repository's config ran")
	}
}
