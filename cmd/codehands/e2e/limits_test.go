package e2e

import (
	"fmt"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestJustPastTheLimitsOfTools(t *testing.T) {
	t.Parallel()
	port := sandboxHostServer(t, func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-Long", strings.Repeat("h", 2001)) })
	c := processSession(t, func(site *harness.Site) {
		site.Configure(harness.Args{"sandbox": harness.Args{"hostPorts": []int{port}}})
	})
	for name, check := range map[string]func(suiteBed){
		"bounds of inputs": limitsOfInputs, "links": limitsOfLinks, "an edit's diff": limitsOfAnEditsDiff,
		"overview": limitsOfAnOverview, "history": limitsOfHistory,
		"a listed command": func(b suiteBed) {
			b.Must("process_run", harness.Args{"command": ": " + strings.Repeat("c", 499)})
			if listed := b.Must("process_list", nil).Text; !strings.Contains(listed, "ccc") || strings.Contains(listed, strings.Repeat("c", 499)) {
				b.Errorf("got %s", listed)
			}
		},
		"a response's header": func(b suiteBed) {
			if got := b.Must("http_request", harness.Args{"url": fmt.Sprint("http://127.0.0.1:", port)}).Text; !strings.Contains(got, "hhh…") {
				b.Errorf("got %s", got)
			}
		},
	} {
		t.Run(name, func(t *testing.T) { check(suiteBed{t, c.Site, c.Client}) })
	}
	if runtime.GOOS == "linux" && c.server.Megabytes("VmHWM") > 100 {
		t.Errorf("the router peaked at %.0f MB", c.server.Megabytes("VmHWM"))
	}
}

func limitsOfInputs(b suiteBed) {
	for _, input := range []struct {
		tool, field string
		limit       int
		rest        harness.Args
	}{
		{"history_list", "limit", 1000, harness.Args{}},
		{"view_image", "maxEdge", 8000, harness.Args{"path": "a.png"}},
		{"repo_query", "offset", 10_000_000, harness.Args{"mode": "tree"}},
		{"repo_query", "diffOffset", 32 << 20, harness.Args{"mode": "changes"}},
		{"process_run", "maxConcurrency", 16, harness.Args{"requests": []harness.Args{{"command": "true"}}}},
	} {
		input.rest[input.field] = input.limit + 1
		b.refuses(input.tool, input.rest, "INVALID_ARGUMENT", input.field, fmt.Sprint(input.limit))
	}
}

func limitsOfLinks(b suiteBed) {
	b.Shell("mkdir chain; cd chain; echo end > 0; for i in $(seq 41); do ln -s $((i - 1)) $i; done")
	b.gives("fs_readFile", harness.Args{"path": "chain/40"}, harness.Args{"content": "end\n"})
	b.refuses("fs_readFile", harness.Args{"path": "chain/41"}, "INVALID_ARGUMENT", "links")
}

func limitsOfAnEditsDiff(b suiteBed) {
	b.Write("edited", "a\n")
	lines := strings.Repeat("12345678\n", 1200) // 12,000 bytes with their plus signs
	b.gives("fs_edit", harness.Args{"path": "edited", "edits": []harness.Args{{"oldText": "a\n", "newText": lines}}}, harness.Args{"diffTruncated": true})
	b.holds("edited", lines)
}

func limitsOfAnOverview(b suiteBed) {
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

func limitsOfHistory(b suiteBed) {
	step := b.Must("process_run", harness.Args{"command": "mkdir many; cd many; seq 201 | xargs touch"}).Int("step")
	if files, _ := b.Must("history_list", harness.Args{"step": step}).Get("steps.0.files").([]any); len(files) != 200 {
		b.Errorf("a step names %d files", len(files))
	}
	b.Write("rules/.gitignore", "early\n"+strings.Repeat("#", 256<<10-len("early\n\n"))+"\nlate\n")
	if got := b.Must("process_run", harness.Args{"cwd": "rules", "command": "mkdir early late; touch early/a late/a"}).Text; !strings.Contains(got, `"rules/late/a"`) || strings.Contains(got, `"rules/early/a"`) {
		b.Errorf("got %s", got)
	}
}
