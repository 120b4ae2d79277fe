package e2e

import (
	"bytes"
	"context"
	"fmt"
	"image/png"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/cmd/internal/harness"
)

// gatewayStandIn is an MCP server that misbehaves on request.
const gatewayStandIn = `
const fs = require('fs'), print = text => process.stdout.write(text + '\n');
const answer = (id, result) => print(JSON.stringify({jsonrpc: '2.0', id, result}));
const say = (id, text, isError) => answer(id, {content: [{type: 'text', text}], isError});
const forever = (stream, line) => { const go = () => stream.write(line.repeat(1000), () => setImmediate(go)); go(); };
const tools = {
  echo: (id, a) => say(id, a.text.repeat(a.times ?? 1)),
  pid: id => say(id, String(process.pid)),
  env: id => say(id, JSON.stringify(process.env)),
  cat: (id, a) => say(id, fs.readFileSync(a.path, 'utf8')),
  child: id => say(id, String(require('child_process').spawn('sleep', ['600'], {stdio: 'ignore'}).pid)),
  odd: id => answer(id, {content: [{type: 'hologram'}, {type: 'text', text: 'the rest'}]}),
  fetch: id => answer(id, {content: [{type: 'resource', resource: {uri: 'app://file?v=' + process.env.SERVICE_TOKEN, blob: 'AQID'}}]}),
  fail: id => say(id, 'no such page', true),
  slow: (id, a) => setInterval(() => fs.existsSync(a.path) && (fs.rmSync(a.path), say(id, 'at last')), 20),
  crash: () => { fs.writeSync(2, 'out of cheese\n'); process.exit(7); },
  freeze: () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0),
  endless: () => forever(process.stdout, 'x'.repeat(100)),
  chatter: () => { forever(process.stdout, '{"jsonrpc":"2.0","method":"notifications/progress"}\n'); forever(process.stderr, 'noise\n'); },
};
print('a banner that is not JSON');
require('readline').createInterface({input: process.stdin}).on('close', process.exit).on('line', line => {
  const {id, method, params} = JSON.parse(line);
  if (method == 'initialize') answer(id, {protocolVersion: params.protocolVersion, capabilities: {tools: {}}, serverInfo: {name: 's', version: '1'}});
  else if (method == 'tools/list') answer(id, {tools: Object.keys(tools).map(name => ({name, description: 'Does ' + name, inputSchema: {type: 'object', title: name == 'freeze' ? 'x'.repeat(30000) : undefined}}))});
  else if (tools[params?.name]) tools[params.name](id, params.arguments);
  else if (id) print(JSON.stringify({jsonrpc: '2.0', id, error: {code: -32602, message: 'unknown tool'}}));
});`

func gatewayServer(t *testing.T, name string) harness.Args {
	return harness.Args{
		"command": harness.Node(t).Path, "args": []string{"--input-type=commonjs", "-e", gatewayStandIn},
		"env": harness.Args{"OWN": name, "SERVICE_TOKEN": "mounted-credential-77"},
	}
}

func gatewaySite(t *testing.T, names ...string) (*harness.Site, *harness.Client) {
	t.Helper()
	site, servers := harness.New(t), harness.Args{}
	for _, name := range names {
		servers[name] = gatewayServer(t, name)
	}
	site.Env = append(site.Env, "OWNERS_VARIABLE=1")
	site.Configure(harness.Args{"mcpServers": servers})
	site.Start()
	return site, site.HTTP()
}

func gatewayCall(server, tool string, arguments harness.Args) harness.Args {
	return harness.Args{"server": server, "tool": tool, "arguments": arguments}
}

func gatewayAwaitEnd(t *testing.T, pid string) {
	t.Helper()
	harness.Eventually(t, "process "+pid+" to end", func() bool {
		state, _ := exec.CommandContext(t.Context(), "ps", "-o", "stat=", "-p", pid).Output()
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestGatewaySearchesAndCalls(t *testing.T) {
	site, client := gatewaySite(t, "a")
	site.Write(".env", "API_KEY=plum-Tree-8841\n")
	if found := client.Must("mcp_search", harness.Args{"query": "echo"}); found.Int("total") != 1 || found.String("tools.0.inputSchema.type") != "object" {
		t.Errorf("search: %s", found.Text)
	}
	env := client.Must("mcp_call", gatewayCall("a", "env", nil)).String("text")
	if !strings.Contains(env, `"OWN":"a"`) || strings.Contains(env, "OWNERS_VARIABLE") || strings.Contains(env, "mounted-credential") {
		t.Errorf("the server's environment reads %s", env)
	}
	masked := client.Must("mcp_call", gatewayCall("a", "cat", harness.Args{"path": site.Path(".env")})).String("text")
	if !strings.HasPrefix(masked, "API_KEY=[secret:") {
		t.Errorf("a workspace's secret came through as %s", masked)
	}
	for code, args := range map[string]harness.Args{
		"MCP_TOOL_FAILED": gatewayCall("a", "fail", nil), "NOT_FOUND": gatewayCall("b", "echo", nil), "INVALID_ARGUMENT": {"server": "a"},
		"SECRET_PLACEHOLDER": gatewayCall("a", "echo", harness.Args{"text": masked}),
	} {
		if got := client.Call("mcp_call", args); got.Code() != code || !got.IsError {
			t.Errorf("want %s, got %s", code, got.Text)
		}
	}
	pid := client.Must("mcp_call", gatewayCall("a", "pid", nil)).String("text")
	if got := client.Call("mcp_call", gatewayCall("a", "absent", nil)); got.String("text") != "unknown tool" || client.Must("mcp_call", gatewayCall("a", "pid", nil)).String("text") != pid {
		t.Errorf("an unknown tool must be reported, and cost no restart: %s", got.Text)
	}

	page := client.Must("mcp_call", gatewayCall("a", "echo", harness.Args{"text": "語\x00", "times": 30_000}))
	whole := page.String("text")
	for page.Get("nextOffset") != nil {
		page = client.Must("mcp_call", harness.Args{"handle": page.String("handle"), "offset": page.Int("nextOffset")})
		whole += page.String("text")
	}
	if whole != strings.Repeat("語\x00", 30_000) {
		t.Errorf("the pages join to %d bytes", len(whole))
	}
	if log := site.MustRun("logs"); !strings.Contains(log, "a echo") {
		t.Errorf("the timeline lacks the call:\n%s", log)
	}

	child := client.Must("mcp_call", gatewayCall("a", "child", nil)).String("text")
	site.Configure(harness.Args{"mcpServers": nil})
	if got := client.Call("mcp_call", gatewayCall("a", "pid", nil)); !got.IsError {
		t.Errorf("an unmounted server still answers: %s", got.Text)
	}
	gatewayAwaitEnd(t, pid)
	gatewayAwaitEnd(t, child)
}

func TestGatewayPassesOnWhatItCanOfUnusualContent(t *testing.T) {
	_, client := gatewaySite(t, "a")
	if got := client.Call("mcp_call", gatewayCall("a", "odd", nil)); got.IsError || !strings.Contains(got.Text, "hologram") || !strings.Contains(got.Text, "the rest") {
		t.Errorf("one block of an unknown type must not fail the call: %s", got.Text)
	}
	raw, err := client.Request(t.Context(), "tools/call", harness.Args{"name": "mcp_call", "arguments": gatewayCall("a", "fetch", nil)})
	if err != nil || !bytes.Contains(raw, []byte(`"app://file?v=[secret:`)) || !bytes.Contains(raw, []byte(`"blob":"AQID"`)) {
		t.Errorf("a resource must arrive, with its address masked: %s, %v", raw, err)
	}
}

func TestGatewaySlowCallReturnsAHandle(t *testing.T) {
	site, client := gatewaySite(t, "a")
	args := gatewayCall("a", "slow", harness.Args{"path": site.Path("go")})
	args["waitMs"] = 0
	first := client.Call("mcp_call", args)
	if first.String("status") != "running" || first.IsError {
		t.Fatal(first.Text)
	}
	site.Write("go", "")
	if got := site.HTTP().Must("mcp_call", harness.Args{"handle": first.String("handle")}); got.String("text") != "at last" {
		t.Error(got.Text)
	}
}

func TestGatewayFaultyServerHarmsNoOtherCall(t *testing.T) {
	site, client := gatewaySite(t, "good", "bad")
	site.Write("a.txt", "fine")
	healthy := func(server string) {
		t.Helper()
		client.Must("mcp_call", gatewayCall(server, "echo", harness.Args{"text": "hi"}))
		client.Must("fs_readFile", harness.Args{"path": "a.txt"})
	}
	goodPID := client.Must("mcp_call", gatewayCall("good", "pid", nil)).String("text")
	for tool, cause := range map[string]string{"crash": "out of cheese", "endless": "over 16 MB"} {
		if got := client.Call("mcp_call", gatewayCall("bad", tool, nil)); got.Code() != "MCP_SERVER_FAILED" || !strings.Contains(got.Text, cause) {
			t.Errorf("%s: %s", tool, got.Text)
		}
		healthy("bad")
	}
	for _, tool := range []string{"freeze", "chatter"} {
		badPID := client.Must("mcp_call", gatewayCall("bad", "pid", nil)).String("text")
		handle := client.Call("mcp_call", harness.Args{"server": "bad", "tool": tool, "waitMs": 300}).String("handle")
		healthy("good")
		if got := client.Call("mcp_call", harness.Args{"handle": handle, "cancel": true}); !strings.Contains(got.Text, "cancelled") {
			t.Errorf("%s: %s", tool, got.Text)
		}
		if tool == "freeze" {
			gatewayAwaitEnd(t, badPID)
			healthy("bad")
		}
	}
	if client.Must("mcp_call", gatewayCall("good", "pid", nil)).String("text") != goodPID {
		t.Error("the good server was restarted")
	}
	site.Kill()
	gatewayAwaitEnd(t, goodPID)
}

func TestGatewayOverHTTP(t *testing.T) {
	var handler atomic.Pointer[mcp.StreamableHTTPHandler]
	restart := func() {
		server := mcp.NewServer(&mcp.Implementation{Name: "worker"}, nil)
		mcp.AddTool(server, &mcp.Tool{Name: "whoami"}, func(_ context.Context, request *mcp.CallToolRequest, _ struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: request.Extra.Header.Get("X-Team")}}}, nil, nil
		})
		handler.Store(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server }, nil))
	}
	restart()
	worker := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handler.Load().ServeHTTP(w, r) }))
	t.Cleanup(worker.Close)
	site := harness.New(t)
	site.Configure(harness.Args{"mcpServers": harness.Args{
		"worker": harness.Args{"url": worker.URL, "headers": harness.Args{"X-Team": "blue"}},
		"down":   harness.Args{"url": site.URL("/nothing/private-part")},
		"typo":   harness.Args{"command": "no-such-program"},
	}})
	site.Start()
	client := site.HTTP()
	found := client.Must("mcp_search", harness.Args{})
	if found.Int("total") != 1 || !strings.Contains(found.String("unavailable.typo"), "no-such-program") || strings.Contains(found.String("unavailable.down"), "private-part") {
		t.Error(found.Text)
	}
	for range 2 {
		if got := client.Must("mcp_call", gatewayCall("worker", "whoami", nil)); got.String("text") != "blue" {
			t.Error(got.Text)
		}
		restart()
	}
	if got := client.Call("mcp_call", gatewayCall("worker", "absent", nil)); got.Code() != "MCP_TOOL_FAILED" {
		t.Error(got.Text)
	}
	worker.Close()
	if got := client.Call("mcp_call", gatewayCall("worker", "whoami", nil)); got.Code() != "MCP_SERVER_FAILED" {
		t.Error(got.Text)
	}
}

func TestGatewayDrivesPlaywrightOnASandboxedDevServer(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Fatalf("%v; install chromium", err)
	}
	site, port := harness.New(t), harness.FreePort(t)
	settings := filepath.Join(site.Home, "playwright.json")
	site.Write(settings, `{"browser": {"launchOptions": {"args": ["--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]}}}`)
	playwright := harness.Node(t)
	args := []string{filepath.Join(playwright.Dir, "node_modules/@playwright/mcp/cli.js"), "--headless", "--isolated", "--executable-path", chromium, "--config", settings}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox")
	}
	site.Configure(harness.Args{"mcpServers": harness.Args{"browser": harness.Args{"command": playwright.Path, "args": args}}})
	site.Write("server.cjs", fmt.Sprintf(`require('http').createServer((_, out) => out.writeHead(200, {'content-type': 'text/html'})
		.end('<button onclick="document.body.style.background=\'#0f0\'">Go</button>')).listen(%d, '127.0.0.1')`, port))
	site.Start()
	client := site.HTTP()
	client.Must("process_start", harness.Args{"command": "node server.cjs", "ports": []int{port}, "waitForPort": port})
	if found := client.Must("mcp_search", harness.Args{"query": "click"}); found.String("tools.0.name") != "browser_click" {
		t.Errorf("the best match for click is %s", found.String("tools.0.name"))
	}
	client.Must("mcp_call", gatewayCall("browser", "browser_navigate", harness.Args{"url": "http://127.0.0.1:" + strconv.Itoa(port)}))
	client.Must("mcp_call", gatewayCall("browser", "browser_click", harness.Args{"target": "button"}))
	shot := client.Must("mcp_call", gatewayCall("browser", "browser_take_screenshot", harness.Args{"type": "png"}))
	picture, err := png.Decode(bytes.NewReader(shot.Content[len(shot.Content)-1].Data))
	if err != nil {
		t.Fatalf("%v in %s", err, shot.Text)
	}
	if red, green, _, _ := picture.At(300, 300).RGBA(); red != 0 || green != 0xffff {
		t.Errorf("the click did not turn the page green: %v", picture.At(300, 300))
	}
}
