package e2e

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/png"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"codehands/cmd/internal/harness"
	"codehands/router/control"
)

// pastLimit is a call just past a limit, with the code and some words of its refusal.
type pastLimit struct {
	tool       string
	args       harness.Args
	code, says string
}

const (
	limitInvalid  = "INVALID_ARGUMENT"
	limitTooLarge = "TOO_LARGE"
	limitReached  = "LIMIT_REACHED"
)

// refusesAll requires each refusal, and that the workspace is as it was.
func (b limitBed) refusesAll(calls []pastLimit) {
	b.Helper()
	before := b.files()
	for _, call := range calls {
		b.refuses(call.tool, call.args, call.code, call.says)
	}
	if diff := cmp.Diff(before, b.files()); diff != "" {
		b.Errorf("a refused call changed the workspace: %s", diff)
	}
}

func (b limitBed) files() (described []string) {
	_ = filepath.Walk(b.Workspace, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().IsRegular() {
			described = append(described, fmt.Sprint(path, info.Size(), info.ModTime()))
		}
		return nil
	})
	return described
}

// sparse makes a file of that size which takes no disk.
func (b limitBed) sparse(name string, size int) {
	b.Shell(fmt.Sprintf("dd if=/dev/null of=%s bs=1 seek=%d", name, size))
}

func filler(size int) string { return strings.Repeat("x", size) }

func limitsOfCalls(b limitBed) {
	write, variables := harness.Args{"path": "new", "content": ""}, harness.Args{}
	for i := range 10_001 {
		variables[fmt.Sprint("V", i)] = ""
	}
	b.refusesAll([]pastLimit{
		{"fs_writeFile", harness.Args{"requests": slices.Repeat([]harness.Args{write}, 17)}, limitInvalid, "at most 16"},
		{"batch", harness.Args{"calls": slices.Repeat([]harness.Args{{"tool": "fs_writeFile", "args": write}}, 21)}, limitInvalid, "at most 20"},
		{"batch", harness.Args{"calls": []harness.Args{{"tool": "batch", "args": harness.Args{"calls": harness.Args{"tool": "fs_writeFile", "args": write}}}}}, limitInvalid, "batch"},
		{"process_run", harness.Args{"command": "touch", "args": slices.Repeat([]string{"new"}, 10_001)}, limitInvalid, "at most 10000"},
		{"process_run", harness.Args{"command": "touch new", "env": variables}, limitInvalid, "10000 entries"},
		{"process_run", harness.Args{"requests": []harness.Args{{"command": "touch new"}}, "maxConcurrency": 17}, limitInvalid, "at most 16"},
		{"wait", harness.Args{"ms": 30_001}, limitInvalid, "at most 30000"},
		{"history_list", harness.Args{"limit": 1001}, limitInvalid, "at most 1000"},
		{"desktop_notify", harness.Args{"message": filler(2001)}, limitInvalid, "2000"},
	})
}

func limitsOfFiles(b limitBed) {
	b.Shell("echo end > 0; for i in $(seq 41); do ln -s $((i - 1)) $i; done; mkdir bulk")
	b.sparse("large", 32<<20+1)
	b.sparse("bulk/huge", 1<<30+1)
	b.gives("fs_readFile", harness.Args{"path": "40"}, harness.Args{"content": "end\n"})
	b.refusesAll([]pastLimit{
		{"fs_readFile", harness.Args{"path": "41"}, limitInvalid, "links"},
		{"fs_writeFile", harness.Args{"path": strings.Repeat("a/", 2048) + "a", "content": ""}, limitInvalid, "4096"},
		{"fs_edit", editingEdit("large", "a", "b"), limitTooLarge, "32 MB"},
		{"fs_remove", harness.Args{"path": "bulk", "recursive": true}, limitTooLarge, "for undo"},
		{"fs_transfer", harness.Args{"direction": "download", "path": "bulk/huge"}, limitTooLarge, "1 GB"},
	})
}

func limitsOfEdits(b limitBed) {
	b.Write("a", strings.Repeat("a", 8192))
	b.Write("repeats", strings.Repeat("a\nb\n", 20_000))
	adding := func(files int, maxFiles any) harness.Args {
		var body strings.Builder
		for i := range files {
			fmt.Fprintf(&body, "*** Add File: new%d\n+x\n", i)
		}
		args := editingPatch(body.String())
		args["maxFiles"] = maxFiles
		return args
	}
	b.refusesAll([]pastLimit{
		{"fs_edit", harness.Args{"path": "a", "edits": slices.Repeat([]harness.Args{{"oldText": "a", "newText": "a", "replaceAll": true}}, 257)}, limitInvalid, "256"},
		{"fs_edit", harness.Args{"path": "a", "edits": []harness.Args{{"oldText": "a", "newText": filler(8193), "replaceAll": true}}}, limitTooLarge, "64 MB"},
		{"fs_applyPatch", adding(51, nil), limitReached, "maxFiles is 50"},
		{"fs_applyPatch", adding(501, 500), limitReached, "maxFiles is 500"},
		{"fs_applyPatch", adding(1, 501), limitInvalid, "at most 500"},
		{"fs_applyPatch", editingPatch("*** Update File: repeats\n" + strings.Repeat(" a\n b\n", 600) + "-b\n"), limitReached, "repeats itself"},
	})
}

func limitsOfSearches(b limitBed) {
	search := func(query, patternType string) harness.Args {
		return harness.Args{"mode": "search", "query": query, "patternType": patternType}
	}
	b.refusesAll([]pastLimit{
		{"repo_query", search(filler(4097), "literal"), limitTooLarge, "4096"},
		{"repo_query", harness.Args{"mode": "search", "query": "a", "glob": filler(4097)}, limitTooLarge, "4096"},
		{"repo_query", search(`((\w{100}){100}){100}`, "regex"), limitInvalid, "limit"},
		{"repo_query", search(strings.Repeat("a*", 13), "glob"), limitInvalid, "12 stars"},
		{"repo_query", search("{"+strings.Repeat("a,", 256)+"a}", "glob"), limitInvalid, "256 alternatives"},
		{"repo_query", search(strings.Repeat("{a,b}", 9), "glob"), limitInvalid, "256 alternatives"},
		{"repo_query", harness.Args{"mode": "search", "query": "a", "contextLines": 101}, limitInvalid, "at most 100"},
		{"repo_query", harness.Args{"mode": "tree", "offset": 10_000_001}, limitInvalid, "at most 10000000"},
		{"repo_query", harness.Args{"mode": "changes", "diffOffset": 32<<20 + 1}, limitInvalid, "at most 33554432"},
	})
}

func limitsOfImages(b limitBed) {
	claim := func(name string, pixel image.Image, width, height uint32) {
		var file bytes.Buffer
		if err := png.Encode(&file, pixel); err != nil {
			b.Fatal(err)
		}
		header := file.Bytes()
		binary.BigEndian.PutUint32(header[16:], width)
		binary.BigEndian.PutUint32(header[20:], height)
		binary.BigEndian.PutUint32(header[29:], crc32.ChecksumIEEE(header[12:29]))
		b.Write(name, file.String())
	}
	one := image.Rect(0, 0, 1, 1)
	claim("many.png", image.NewNRGBA(one), 12_000, 10_001)
	claim("deep.png", image.NewNRGBA64(one), 6000, 10_001)
	claim("wide.png", image.NewNRGBA(one), 1<<20+1, 1)
	b.sparse("heavy.png", 64<<20+1)
	b.refusesAll([]pastLimit{
		{"view_image", harness.Args{"path": "many.png"}, limitTooLarge, "120 million"},
		{"view_image", harness.Args{"path": "deep.png"}, limitTooLarge, "60 million"},
		{"view_image", harness.Args{"path": "wide.png"}, limitTooLarge, "1048577x1"},
		{"view_image", harness.Args{"path": "heavy.png"}, limitTooLarge, "64 MB"},
		{"view_image", harness.Args{"path": "many.png", "maxEdge": 8001}, limitInvalid, "at most 8000"},
	})
}

func limitsOfCommands(b limitBed) {
	const touch, tooLong = "touch new #", 127<<10 + 1
	idle := b.Must("process_start", harness.Args{"command": "sleep 600", "waitMs": 0}).String("results.0.processId")
	shell := b.Must("process_start", harness.Args{"command": "sh", "waitMs": 0}).String("results.0.processId")
	script := touch + filler(1<<20) // the guard allows a few bytes more
	b.refusesAll([]pastLimit{
		{"process_run", harness.Args{"command": touch + filler(tooLong-len(touch))}, limitTooLarge, "127 KB"},
		{"process_run", harness.Args{"command": "touch", "args": []string{"new", filler(tooLong)}}, limitTooLarge, "127 KB"},
		{"process_run", harness.Args{"command": touch, "env": harness.Args{"A": filler(tooLong)}}, limitTooLarge, "127 KB"},
		{"process_run", harness.Args{"command": "touch", "args": slices.Repeat([]string{filler(64 << 10)}, 16)}, limitTooLarge, "1 MB"},
		{"process_run", harness.Args{"command": "sh", "stdin": script}, limitTooLarge, "1 MB"},
		{"process_write", harness.Args{"processId": shell, "input": script}, limitTooLarge, "1 MB"},
		{"process_run", harness.Args{"command": "A=" + filler(64<<10) + "; touch new" + strings.Repeat(" $A", 129)}, limitTooLarge, "expands"},
		{"process_run", harness.Args{"command": strings.Repeat(": && ", 1001) + touch}, limitTooLarge, "nests too deeply"},
		{"process_run", harness.Args{"command": strings.Repeat("env ", 17) + touch}, limitTooLarge, "nests too deeply"},
		{"process_start", harness.Args{"command": touch, "waitFor": filler(1001)}, limitTooLarge, "1000 bytes"},
		{"process_read", harness.Args{"processId": idle, "grep": filler(1001)}, limitTooLarge, "1000 bytes"},
		{"process_start", harness.Args{"command": touch, "ports": slices.Repeat([]int{harness.FreePort(b)}, 17)}, limitInvalid, "at most 16"},
		{"process_run", approvalsOutside(touch + filler(64<<10)), limitTooLarge, "too many to review"},
	})
}

func limitsOfRunningProcesses(b limitBed) {
	// Waiting for each to be up spares the machine 256 starts at once.
	sixteen := slices.Repeat([]harness.Args{{"command": "sh", "args": []string{"-c", "echo up; exec sleep 600"}, "waitFor": "up"}}, 16)
	for range 256 / 16 {
		b.Must("process_start", harness.Args{"requests": sixteen})
	}
	b.refusesAll([]pastLimit{{"process_run", harness.Args{"command": "touch new"}, limitReached, "256"}})
}

func limitsOfHTTPRequests(b limitBed) {
	port := sandboxHostServer(b.T, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/huge" {
			w.Header().Set("Content-Length", fmt.Sprint(1<<30+1))
			return
		}
		w.Header().Set("X-Long", filler(2001))
		_, _ = io.WriteString(w, strings.Repeat("b", 60_001))
	})
	b.Configure(harness.Args{"sandbox": harness.Args{"hostPorts": []int{port}}})
	address := fmt.Sprintf("http://127.0.0.1:%d/", port)
	b.refusesAll([]pastLimit{
		{"http_request", harness.Args{"url": address + filler(16<<10+1-len(address))}, limitTooLarge, "16 KB"},
		{"http_request", harness.Args{"url": address, "headers": harness.Args{"A": filler(64 << 10)}}, limitTooLarge, "64 KB"},
		{"http_request", harness.Args{"url": address + "huge", "saveAs": "new"}, limitTooLarge, "1 GB"},
	})
	if got := b.gives("http_request", harness.Args{"url": address}, harness.Args{"bodyTruncated": true}).Text; !strings.Contains(got, "xxx…") {
		b.Errorf("the long header is not cut in %.3000s", got)
	}
}

func limitsOfNotesAndTransfers(b limitBed) {
	note := func(name, field string, value any) harness.Args {
		return harness.Args{"action": "write", "name": name, field: value}
	}
	b.Write("a", "")
	b.refusesAll([]pastLimit{
		{"notes", note("long", "progress", filler(40_001)), limitTooLarge, "40000 bytes"},
		{"notes", note("steps", "plan", slices.Repeat([]harness.Args{{"step": "a", "status": "pending"}}, 201)), limitTooLarge, "200 steps"},
		{"notes", note(filler(101), "goal", "a"), limitInvalid, "100 bytes"},
	})
	for i := range 100 { // which fit only if none of those was kept
		b.Must("notes", note(fmt.Sprint(i), "goal", "a"))
	}
	for range 256 {
		transferURL(b.Client, "download", "a")
	}
	b.refusesAll([]pastLimit{
		{"notes", note("more", "goal", "a"), limitReached, "100 open notes"},
		{"fs_transfer", harness.Args{"direction": "download", "path": "a"}, limitReached, "256"},
	})
}

func limitsOfSkills(b limitBed) {
	for i := range 201 {
		b.Write(b.State.Path(fmt.Sprintf("skills/%03d/SKILL.md", i)), "# Short\n")
	}
	b.Write(b.State.Path("skills/000/SKILL.md"), "---\ndescription: "+filler(1000)+" "+strings.Repeat("y", 24)+"\n---\n")
	b.Write(b.State.Path("skills/001/SKILL.md"), "---\nname: "+filler(65)+"\n---\n")
	b.Write(b.State.Path("skills/002/SKILL.md"), "---\n#"+filler(16<<10)+"\nname: late\n---\n")
	b.Write(b.State.Path("skills/000/big.md"), filler(512<<10+1))
	b.refuses("skill_read", harness.Args{"name": "000", "file": "big.md"}, limitTooLarge, "512 KB")
	b.has(b.Must("skill_read", nil), harness.Args{
		"skills.0.description": filler(1000) + " …", "skills.1.name": "001", "skills.2.name": "002", "skills.199.name": "199", "skills.200": nil,
	})
}

func limitsOfMountedServers(b limitBed) {
	b.Configure(harness.Args{"mcpServers": harness.Args{"s": gatewayServer(b.T, "s")}})
	found := b.Must("mcp_search", harness.Args{"query": fmt.Sprintf("%-1000secho", "freeze")})
	if found.Int("total") != 1 || !strings.Contains(found.String("tools.0.description"), "too large to show") {
		b.Errorf("got %.1000s", found.Text)
	}
	b.refuses("mcp_call", gatewayCall("s", "echo", harness.Args{"text": "x", "times": 16 << 20}), "MCP_SERVER_FAILED", "over 16 MB")
	paged := gatewayCall("s", "echo", harness.Args{"text": "x", "times": 60_001})
	oldest := b.Must("mcp_call", paged).String("handle")
	for range 64 {
		b.Must("mcp_call", paged)
	}
	b.refuses("mcp_call", harness.Args{"handle": oldest}, "NOT_FOUND")
	slow, handle := gatewayCall("s", "slow", harness.Args{"path": b.Path("never")}), ""
	slow["waitMs"] = 0
	for range 16 {
		handle = b.Call("mcp_call", slow).String("handle")
	}
	b.refuses("mcp_call", slow, limitReached, "16 calls", handle)
}

func limitsOfMessages(b limitBed) {
	s := b.raw()
	huge := transportWrite(`"` + filler(control.MaxMessage+1-len(transportWrite(`""`))) + `"`)
	s.expect("too deep", s.post(transportWrite(strings.Repeat("[", 98)+strings.Repeat("]", 98))), 400, "100 levels")
	s.expect("huge headers", s.post(transportWrite(`"x"`), "Cookie", filler(40<<10)), 431, "") // net/http allows a few KB more
	var lines []string
	for i := range 501 {
		lines = append(lines, fmt.Sprint("X-", i), "a")
	}
	s.expect("many headers", s.post(transportWrite(`"x"`), lines...), 431, "")
	s.expect("too large", s.post(huge, "Expect", "100-continue"), 413, "32 MB")
	s.expect("too large, length unstated", s.send(http.MethodPost, "/mcp", io.MultiReader(strings.NewReader(huge))), 413, "32 MB")
	stdio := b.Stdio()
	if _, err := stdio.Try(b.Context(), "fs_writeFile", harness.Args{"path": "a.txt", "content": filler(control.MaxMessage)}); err == nil || !strings.Contains(err.Error(), "32 MB") {
		b.Errorf("too large for stdio: %v", err)
	}
	if got := stdio.Call("fs_readFile", harness.Args{"path": "a.txt"}); got.Code() != "NOT_FOUND" {
		b.Errorf("after all that, a read gives %.200s", got.Text)
	}
}

// Decoded, each of these would take several hundred megabytes.
func limitsOfTinyItems(b limitBed) {
	s, tiny := b.raw(), "["+strings.Repeat("{},", 3<<20)+"{}]"
	for _, params := range []string{`"tools/list","params":{"_meta":{"a":%s}}`, `"tools/call","params":{"name":"workspace_list","_meta":{"threadId":%s}}`} {
		s.expect(params, s.post(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":`+params+"}", tiny)), 400, "over 1 MB")
	}
	wide := harness.Args{"command": "touch new", "args": make([]string, 10_000)}
	b.refusesAll([]pastLimit{{"process_run", harness.Args{"requests": slices.Repeat([]harness.Args{wide}, 400)}, limitInvalid, "at most 16"}})
}

func limitsOfSigningIn(b limitBed) {
	const callback = "https://connector.example/"
	s := b.raw()
	register := func(name string, redirects ...string) transportReply {
		return s.send(http.MethodPost, "/oauth/register", strings.NewReader(
			fmt.Sprintf(`{"client_name":%q,"redirect_uris":["%s"]}`, name, strings.Join(redirects, `","`))))
	}
	s.expect("a long body", register(filler(32<<10), callback), 400, "32768 bytes")
	s.expect("many redirects", register("a", slices.Repeat([]string{callback}, 11)...), 400, "invalid_redirect_uri")
	s.expect("a long redirect", register("a", callback+filler(2001-len(callback))), 400, "invalid_redirect_uri")
	s.expect("a long query", s.send(http.MethodGet, "/oauth/authorize?"+filler(16<<10+1), nil), 400, "16384 bytes")

	connector := b.Register(filler(61), callback)
	b.cuts(harness.Fetch(b, http.MethodGet, connector.ConsentURL, nil, "").Body, 60)
	connector.Exchange(b.Consent(connector.ConsentURL))
	oldest := connector.AccessToken
	for range 16 {
		connector.Refresh()
	}
	s.expect("the oldest of 17 token pairs", s.post(transportRead, "Authorization", "Bearer "+oldest), 401, "")

	// Attempts come back with time, so a slow machine is allowed more of them.
	harness.Eventually(b, "wrong tokens are throttled", func() bool {
		return s.post(transportRead, "Authorization", "Bearer wrong").status == http.StatusTooManyRequests
	})
	b.Must("workspace_list", nil)
}

func limitsOfApprovals(b limitBed) {
	oldest, _ := approvalsAsk(b.T, b.Client, "true")
	var page string
	for i := range 64 {
		_, page = approvalsAsk(b.T, b.Client, fmt.Sprint("true ", i))
	}
	if waiting := approvalsWaiting(b.T, b.Site); len(waiting) != 64 || b.Site.Run("approve", oldest).ExitCode == 0 {
		b.Errorf("%d approvals wait, and the oldest should not be among them", len(waiting))
	}
	approvalsSetPassphrase(b.T, b.Site)
	for _, want := range []int{403, 403, 403, 403, 403, 429} {
		if got := harness.PostForm(b, page, url.Values{"passphrase": {"wrong"}, "answer": {"approve"}}); got.Status != want {
			b.Errorf("a wrong passphrase gave %d, not %d", got.Status, want)
		}
	}
}
