package e2e

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// limitBed is a core of its own, so that its peak memory has one cause.
type limitBed struct {
	suiteBed
	server *harness.Server
}

// An idle core holds about 30 MB.
const usualMegabytes = 100

// TestJustPastEachLimitLeavesMemoryFlat follows docs/limits.md.
func TestJustPastEachLimitLeavesMemoryFlat(t *testing.T) {
	t.Parallel()
	for _, group := range []struct {
		name      string
		check     func(limitBed)
		megabytes float64
	}{
		{"messages", limitsOfMessages, 300}, // one that states no length is read up to the limit
		{"many tiny items", limitsOfTinyItems, 200},
		{"calls", limitsOfCalls, usualMegabytes},
		{"results", limitsOfResults, usualMegabytes},
		{"summaries", limitsOfSummaries, usualMegabytes},
		{"what is remembered", limitsOfWhatIsRemembered, usualMegabytes},
		{"files", limitsOfFiles, usualMegabytes},
		{"edits", limitsOfEdits, usualMegabytes},
		{"an edit's diff", limitsOfAnEditsDiff, usualMegabytes},
		{"searches", limitsOfSearches, usualMegabytes},
		{"overview", limitsOfAnOverview, usualMegabytes},
		{"large files", limitsOfLargeFiles, usualMegabytes},
		{"images", limitsOfImages, usualMegabytes},
		{"commands", limitsOfCommands, usualMegabytes},
		{"running processes", limitsOfRunningProcesses, usualMegabytes},
		{"HTTP requests", limitsOfHTTPRequests, usualMegabytes},
		{"history", limitsOfHistory, usualMegabytes},
		{"notes and transfers", limitsOfNotesAndTransfers, usualMegabytes},
		{"skills", limitsOfSkills, usualMegabytes},
		{"mounted servers", limitsOfMountedServers, 200},
		{"approvals", limitsOfApprovals, usualMegabytes},
		{"a repository's diff", limitsOfARepositorysDiff, 200},
		{"signing in", limitsOfSigningIn, usualMegabytes},
	} {
		t.Run(group.name, func(t *testing.T) {
			t.Parallel()
			c := processSession(t, func(site *harness.Site) { site.Configure(harness.Args{"desktop": true}) })
			group.check(limitBed{suiteBed{t, c.Site, c.Client}, c.server})
			peaksBelow(t, c.server, group.megabytes)
		})
	}
}

// peaksBelow caps the router's resident memory since its start.
func peaksBelow(t *testing.T, server *harness.Server, megabytes float64) {
	t.Helper()
	if runtime.GOOS != "linux" || harness.Race { // only Linux tells the peak
		return
	}
	peak := server.Megabytes("VmHWM")
	if t.Logf("the router peaked at %.0f MB", peak); peak > megabytes {
		t.Errorf("that is over %.0f MB", megabytes)
	}
}

func (b limitBed) raw() transportSite { return transportSite{b.Site, b.server, b.T, b.Token()} }

// cuts requires that text shows some of a filler, but no more than limit bytes of it in a row.
func (b limitBed) cuts(text string, limit int) {
	b.Helper()
	if !strings.Contains(text, filler(limit/4)) || strings.Contains(text, filler(limit+1)) {
		b.Errorf("want a cut at %d bytes in %.2000s", limit, text)
	}
}

func limitsOfResults(b limitBed) {
	b.Write("line", filler(302))
	b.cuts(b.Must("repo_query", harness.Args{"mode": "search", "query": "x"}).Text, 301)
	b.Write("page", filler(60_001))
	b.cuts(b.gives("fs_readFile", harness.Args{"path": "page", "maxChars": 60_001}, harness.Args{"eof": false}).Text, 60_000)
	b.Write("list", strings.Repeat("y\n", 2501))
	if page := repoAsk(b.Client, "search", harness.Args{"query": "y", "maxResults": 2501}); page.NextOffset == 0 || page.NextOffset != len(page.Matches) {
		b.Errorf("a page of %d leads to %d", len(page.Matches), page.NextOffset)
	}
	b.cuts(b.Call("process_read", harness.Args{"processId": filler(501)}).String("results.0.processId"), 500)
	b.cuts(b.Call("fs_readFile", harness.Args{"path": "line", "encoding": filler(8001)}).Text, 8000)

	b.Must("process_run", harness.Args{"command": ": " + filler(499)})
	b.cuts(b.Must("process_list", nil).Text, 500-len(": "))
	oldest := b.Must("process_list", nil).String("processes.0.processId")
	for range 10 {
		b.Must("process_run", harness.Args{"requests": slices.Repeat([]harness.Args{{"command": "true", "shell": false}}, 10), "execution": "parallel"})
	}
	b.refuses("process_read", harness.Args{"processId": oldest}, "NOT_FOUND")
	failed := b.Must("process_run", harness.Args{"command": "seq 500; seq -f 'error: %g' 21 | tr 0-9 a-j; seq 500", "maxStdoutChars": 100})
	if highlights := failed.Item[processResult]().Highlights; len(highlights) != 20 {
		b.Errorf("got the highlights %q", highlights)
	}

	b.Meta = harness.Args{"io.modelcontextprotocol/clientInfo": harness.Args{"name": strings.Repeat("n", 201)}}
	b.Must("fs_writeFile", harness.Args{"path": "new", "content": ""})
	if log := b.MustRun("logs", "--json"); !strings.Contains(log, "nnnn") || strings.Contains(log, strings.Repeat("n", 201)) {
		b.Errorf("the client's name is not cut in %s", log)
	}
}

func limitsOfSummaries(b limitBed) {
	b.InitGit()
	b.Shell("for i in $(seq 8); do git commit -q --allow-empty -m " + filler(161) + "; done; seq 51 | xargs touch")
	overview := repoAsk(b.Client, "overview", nil)
	if len(overview.Status) != 50 || overview.ChangedFileCount != 51 || len(overview.RecentCommits) != 8 {
		b.Fatalf("got %+v", overview)
	}
	b.cuts(overview.RecentCommits[0].Subject, 160)

	b.Must("notes", harness.Args{"action": "write", "name": "a", "goal": filler(201)})
	b.cuts(b.Must("notes", harness.Args{"action": "list"}).Text, 200)

	long := b.Must("process_run", harness.Args{"command": "touch new; seq 500; echo error: " + filler(251) + "; seq 500", "maxStdoutChars": 100})
	b.cuts(long.String("results.0.highlights.0"), 250)
	for i := range 11 {
		b.Must("fs_readFile", harness.Args{"path": fmt.Sprint(i + 1)})
	}
	history := b.Must("history_list", nil)
	b.cuts(history.String("steps.0.summary"), 120)
	if calls, _ := history.Get("otherCalls").([]any); len(calls) != 10 {
		b.Errorf("got %d other calls", len(calls))
	}

	var loose strings.Builder
	for i := range 21 {
		b.Write(fmt.Sprint(i), "a \n")
		fmt.Fprintf(&loose, "*** Update File: %d\n-a\n+b\n", i)
	}
	b.has(b.Must("fs_applyPatch", editingPatch(loose.String())), harness.Args{"notes.20": "and 1 more"})
}

func limitsOfWhatIsRemembered(b limitBed) {
	b.Write("parts", strings.Repeat("a\n", 130))
	for _, first := range []int{1, 2} { // every line, but in 65 separate parts at first
		for line := first; line <= 130; line += 2 {
			b.Must("fs_readFile", harness.Args{"path": "parts", "fromLine": line, "toLine": line})
		}
	}
	b.refuses("fs_writeFile", harness.Args{"path": "parts", "content": ""}, "FILE_CHANGED", "only part")

	var masked string
	for i := range 17 {
		b.Write(fmt.Sprint(i), editingToken)
		masked = b.Must("fs_readFile", harness.Args{"path": fmt.Sprint(i)}).String("results.0.content")
		b.Write(fmt.Sprint(i), "")
	}
	b.Must("fs_writeFile", harness.Args{"path": "15", "content": masked, "force": true})
	b.refuses("fs_writeFile", harness.Args{"path": "16", "content": masked, "force": true}, "SECRET_PLACEHOLDER")
}

func limitsOfLargeFiles(b limitBed) {
	b.InitGit()
	b.Write("four", strings.Repeat("\n", 4<<20+1))
	b.Write("sixteen", editingToken+strings.Repeat("\n", 16<<20+1-len(editingToken)))
	if changes := repoAsk(b.Client, "changes", harness.Args{"includeDiff": true}); changes.Total != 2 || strings.Count(changes.Diff, "Not shown") != 2 {
		b.Errorf("changes: %+v", changes)
	}
	if scan := repoAsk(b.Client, "scan", nil); !strings.Contains(strings.Join(scan.Hints, ""), "sixteen") {
		b.Errorf("scan: %+v", scan)
	}
	b.Must("process_run", harness.Args{"command": "echo >> sixteen"})
	if got := b.Call("history_undo", nil).Text; !strings.Contains(got, "notCovered") {
		b.Errorf("a file too large for undo: %s", got)
	}
	step := b.Must("process_run", harness.Args{"command": fmt.Sprint("yes | head -c ", 2<<20+1, " > two")}).Int("step")
	if diff := b.Must("history_list", harness.Args{"step": step}).String("diff"); !strings.Contains(diff, "two") || strings.Contains(diff, "+y") {
		b.Errorf("a file too large for a step's diff: %.200s", diff)
	}
}

func limitsOfARepositorysDiff(b limitBed) {
	b.Write("a", "")
	b.InitGit()
	b.Write("a", strings.Repeat(filler(1022)+"\n", 16<<10)) // 16 MB with their plus signs
	if hints := repoAsk(b.Client, "changes", harness.Args{"includeDiff": true}).Hints; !strings.Contains(strings.Join(hints, ""), "over 16 MB") {
		b.Errorf("got the hints %q", hints)
	}
}

func limitsOfAnEditsDiff(b limitBed) {
	b.Write("edited", "a\n")
	lines := strings.Repeat("12345678\n", 1200) // 12,000 bytes with their plus signs
	b.gives("fs_edit", harness.Args{"path": "edited", "edits": []harness.Args{{"oldText": "a\n", "newText": lines}}}, harness.Args{"diffTruncated": true})
	b.holds("edited", lines)
}

func limitsOfAnOverview(b limitBed) {
	b.Shell("mkdir wide; cd wide; seq 200 | xargs touch")
	for _, file := range []struct {
		name  string
		limit int
	}{{"README", 2000}, {"AGENTS.md", 16_000}} {
		b.Write("wide/"+file.name, strings.Repeat("123456789\n", file.limit/10)+"x")
		got := repoAsk(b.Client, "overview", harness.Args{"path": "wide"})
		if hints := strings.Join(got.Hints, " "); len(got.Instructions) != file.limit || !strings.Contains(hints, file.name+" goes on") || !strings.Contains(hints, "shows 200 of 20") {
			b.Errorf("%d characters, and %s", len(got.Instructions), hints)
		}
	}
}

func limitsOfHistory(b limitBed) {
	step := b.Must("process_run", harness.Args{"command": "mkdir many; cd many; seq 201 | xargs touch"}).Int("step")
	if files, _ := b.Must("history_list", harness.Args{"step": step}).Get("steps.0.files").([]any); len(files) != 200 {
		b.Errorf("a step names %d files", len(files))
	}
	changed := b.gives("process_run", harness.Args{"command": "seq 51 | xargs touch"}, harness.Args{"changedFilesTotal": 51, "changedFiles.50": nil})
	b.Must("process_run", harness.Args{"command": "seq 101 | xargs touch"})
	undo := b.Must("history_undo", harness.Args{"through": changed.Int("step")})
	if b.has(undo, harness.Args{"restoredTotal": 101, "restored.100": nil}); changed.Get("results.0.changedFiles.49") == nil || undo.Get("restored.99") == nil || b.Exists("101") {
		b.Errorf("got %s and %s", changed.Text, undo.Text)
	}
	b.Write("rules/.gitignore", "early\n"+strings.Repeat("#", 256<<10-len("early\n\n"))+"\nlate\n")
	if got := b.Must("process_run", harness.Args{"cwd": "rules", "command": "mkdir early late; touch early/a late/a"}).Text; !strings.Contains(got, `"rules/late/a"`) || strings.Contains(got, `"rules/early/a"`) {
		b.Errorf("got %s", got)
	}
}
