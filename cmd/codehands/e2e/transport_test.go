package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"codehands/cmd/internal/harness"
	"codehands/router/control"
)

const transportRead = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"fs_readFile","arguments":{"path":"a.txt"}}}`

// transportSite serves a workspace whose a.txt holds "hello", and takes raw requests.
type transportSite struct {
	*harness.Site
	server *harness.Server
	t      *testing.T
	token  string
}

func newTransportSite(t *testing.T, config harness.Args) transportSite {
	t.Helper()
	t.Parallel()
	site := harness.New(t)
	site.Configure(config)
	site.Write("a.txt", "hello")
	return transportSite{site, site.Start(), t, site.Token()}
}

type transportReply struct {
	status int
	header http.Header
	body   string
}

// send makes an authenticated request. Pairs of names and values change its headers.
func (s transportSite) send(method, path string, body io.Reader, pairs ...string) transportReply {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.URL(path), body)
	if err != nil {
		s.t.Fatal(err)
	}
	request.Header = harness.Headers(s.token)
	for pair := range slices.Chunk(pairs, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(request.Header, func(_ string, values []string) bool { return values[0] == "" })
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		s.t.Fatal(err)
	}
	return transportReply{response.StatusCode, response.Header, string(text)}
}

func (s transportSite) post(body string, pairs ...string) transportReply {
	s.t.Helper()
	return s.send(http.MethodPost, "/mcp", strings.NewReader(body), pairs...)
}

func (s transportSite) expect(what string, reply transportReply, status int, text string) {
	s.t.Helper()
	if reply.status != status || !strings.Contains(reply.body, text) {
		s.t.Errorf("%s: got %d %.300q, want %d with %q", what, reply.status, reply.body, status, text)
	}
}

func transportInitialize(capabilities string) string {
	return `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":` + capabilities + `,"clientInfo":{"name":"test","version":"1"}}}`
}

// transportModern gives a request the _meta of protocol 2026-07-28.
func transportModern(request string) string {
	return strings.Replace(request, `"params":{`, `"params":{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}},`, 1)
}

func TestTransportHostOriginAndToken(t *testing.T) {
	s := newTransportSite(t, harness.Args{"publicUrl": "https://hands.example"})
	s.expect("the owner", s.post(transportRead), 200, "hello")
	s.expect("with a final slash", s.send(http.MethodPost, "/mcp/", strings.NewReader(transportRead)), 200, "hello")
	s.expect("through a tunnel", s.post(transportRead, "Host", "hands.example", "Origin", "https://claude.ai"), 200, "hello")
	s.expect("an unknown Host", s.post(transportRead, "Host", "rebound.example"), 403, "publicUrl")
	s.expect("another site's page", s.post(transportRead, "Origin", "https://other.example"), 403, "Origin")
	s.expect("no token", s.post(transportRead, "Authorization", ""), 401, "")
	s.expect("a wrong token", s.post(transportRead, "Authorization", "Bearer guess"), 401, "")
	s.expect("a connector's empty probe", s.post("", "Authorization", "", "Content-Type", ""), 401, "")
	s.expect("GET", s.send(http.MethodGet, "/mcp", nil), 405, "POST")
	s.expect("an address without /mcp", s.send(http.MethodPost, "/", strings.NewReader(transportRead)), 404, "/mcp")
	s.expect("the owner's routes", s.send(http.MethodPost, string(control.Stop), strings.NewReader("{}")), 404, "")

	s.Configure(harness.Args{"publicUrl": nil})
	s.expect("a withdrawn public name", s.post(transportRead, "Host", "hands.example"), 403, "")
}

func TestTransportHealthNamesNoPaths(t *testing.T) {
	s := newTransportSite(t, nil)
	health := func() transportReply { return s.send(http.MethodGet, "/health", nil, "Authorization", "") }
	s.expect("healthy", health(), 200, `{"status":"ok"}`)
	s.Write(s.State.Path("config.json"), `{"workspaces": [`)
	s.expect("a broken config", health(), 200, "config file is invalid")
	if body := health().body; strings.Contains(body, s.Home) {
		t.Errorf("/health shows a path: %s", body)
	}
	s.expect("the last good config", s.post(transportRead), 200, "hello")
	harness.Eventually(t, "the terminal shows the fault", func() bool { return strings.Contains(s.server.Output(), "last good config") })
}

func transportWrite(content string) string {
	return `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"fs_writeFile","arguments":{"path":"a.txt","content":` + content + `}}}`
}

func TestTransportRefusesBadMessages(t *testing.T) {
	s := newTransportSite(t, nil)
	s.expect("cut short", s.post(strings.TrimSuffix(transportWrite(`"x"`), "}")), 400, "malformed JSON")
	s.expect("trailing text", s.post(transportWrite(`"x"`)+"}"), 400, "malformed JSON")
	s.expect("empty", s.post(""), 400, "malformed JSON")
	s.expect("not a message", s.post(`"hello"`), 400, "")
	s.expect("a form post", s.post(transportWrite(`"x"`), "Content-Type", "text/plain"), 415, "application/json")
	s.expect("a wrong type", s.post(transportWrite(`{}`)), 200, "INVALID_ARGUMENT")
	s.expect("an unknown field", s.post(transportWrite(`"x","mode":1`)), 200, "INVALID_ARGUMENT")
	s.expect("the file after all that", s.post(transportRead), 200, "hello")
}

func TestTransportKeepsEveryByte(t *testing.T) {
	s := newTransportSite(t, nil)
	content := strings.Repeat("€", 100_000) + "\u2028<&>\x00😀"
	for name, client := range map[string]*harness.Client{"http.txt": s.HTTP(), "stdio.txt": s.Stdio()} {
		client.Must("fs_writeFile", harness.Args{"path": name, "content": content})
		if s.Read(name) != content {
			t.Errorf("%s was changed on the way", name)
		}
	}
}

func TestTransportServesAStaleSession(t *testing.T) {
	s := newTransportSite(t, nil)
	list := `{"jsonrpc":"2.0","id":2,"method":"tools/list"}`
	if id := s.post(transportInitialize(`{}`)).header.Get("Mcp-Session-Id"); id != "" {
		t.Errorf("a client with no elicitation got session %s", id)
	}
	open := func() string { return s.post(transportInitialize(`{"elicitation":{}}`)).header.Get("Mcp-Session-Id") }
	isLive := func(id string) bool {
		reply := s.post(list, "Mcp-Session-Id", id)
		s.expect("tools/list", reply, 200, "fs_readFile")
		s.expect("a call", s.post(transportRead, "Mcp-Session-Id", id), 200, "hello")
		return strings.Contains(reply.body, `"name":"request_user_input"`)
	}
	used, unused, ended := open(), open(), open()
	s.expect("DELETE", s.send(http.MethodDelete, "/mcp", nil, "Mcp-Session-Id", ended), 204, "")
	if !isLive(used) || isLive(ended) {
		t.Fatal("want the open session to have forms, and the ended one not")
	}
	for range 127 {
		open()
	}
	if isLive(unused) || !isLive(used) {
		t.Error("the 129th session should displace only the least recently used")
	}
	s.Restart()
	if isLive(used) {
		t.Error("a session survived a restart")
	}
}

func TestTransportMendsClaudesVersionHeader(t *testing.T) {
	s := newTransportSite(t, nil)
	s.expect("a call", s.post(transportModern(transportRead), "Mcp-Protocol-Version", "2025-11-25"), 200, `"resultType":"complete"`)
	s.expect("a list", s.post(transportModern(`{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"cursor":""}}`), "Mcp-Protocol-Version", "2025-11-25"), 200, "fs_readFile")
	s.expect("another tool in the header", s.post(transportModern(transportRead), "Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "wait"), 400, "-32020")
}

// The router answers plain calls without the SDK. An upper-case media type is
// as good to the SDK but not plain, so it shows what the SDK would have sent.
func TestTransportPlainCallsMatchTheSDK(t *testing.T) {
	s := newTransportSite(t, nil)
	decode := func(text string) (message any) {
		if err := json.Unmarshal([]byte(text), &message); err != nil {
			t.Fatalf("%v in %q", err, text)
		}
		return message
	}
	modern := []string{"Mcp-Protocol-Version", "2026-07-28", "Mcp-Method", "tools/call", "Mcp-Name", "fs_readFile"}
	for _, structured := range []bool{false, true} {
		s.Configure(harness.Args{"structuredContent": structured})
		for _, call := range []string{transportRead, strings.Replace(transportRead, "a.txt", "missing", 1)} {
			for body, headers := range map[string][]string{call: nil, transportModern(call): modern} {
				plain := s.post(body, headers...).body
				_, viaSDK, isStream := strings.Cut(s.post(body, append(headers, "Content-Type", "APPLICATION/JSON")...).body, "data: ")
				if !isStream {
					t.Fatal("the second request did not reach the SDK")
				}
				if diff := cmp.Diff(decode(viaSDK), decode(plain)); diff != "" || strings.Contains(plain, `"structuredContent"`) != structured {
					t.Errorf("%s gave %s (-SDK +plain):\n%s", body, plain, diff)
				}
			}
		}
	}
}

func TestTransportKeepsASlowCallAlive(t *testing.T) {
	s := newTransportSite(t, nil)
	reply := s.post(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait","arguments":{"ms":4000}}}`)
	s.expect("a slow call", reply, 200, ":\n\nevent: message\ndata: {")
	if reply.header.Get("Content-Type") != "text/event-stream" || !strings.HasSuffix(reply.body, "}\n\n") {
		t.Errorf("not an event stream: %v %q", reply.header, reply.body)
	}
}

func TestTransportRateLimit(t *testing.T) {
	s := newTransportSite(t, harness.Args{"rateLimit": 2})
	stdio := s.Stdio()
	for range 2 {
		s.expect("within the limit", s.post(transportRead), 200, "hello")
		stdio.Must("workspace_list", nil)
	}
	refused := s.post(transportRead)
	s.expect("past the limit", refused, 429, "rateLimit")
	if refused.header.Get("Retry-After") == "" {
		t.Error("no Retry-After")
	}
	if _, err := stdio.Try(t.Context(), "workspace_list", nil); err == nil || !strings.Contains(err.Error(), "rateLimit") {
		t.Errorf("stdio past the limit: %v", err)
	}
	if log := s.MustRun("logs"); strings.Count(log, "RATE_LIMITED") != 2 {
		t.Errorf("want both refusals in the log:\n%s", log)
	}
	for range 8 {
		s.expect("a handshake", s.post(transportInitialize(`{}`)), 200, "codehands")
	}
	s.expect("too many handshakes", s.post(transportInitialize(`{}`)), 429, "rateLimit")
	s.Configure(harness.Args{"rateLimit": 0})
	s.expect("with the limit off", s.post(transportRead), 200, "hello")
	peaksBelow(t, s.server, usualMegabytes)
}

func TestTransportStalledStrangersCannotStarveTheOwner(t *testing.T) {
	s := newTransportSite(t, nil)
	owner := s.HTTP()
	slow := make(chan error)
	go func() {
		_, err := owner.Try(t.Context(), "process_run", harness.Args{"command": "touch began; until [ -e end ]; do sleep 0.05; done"})
		slow <- err
	}()
	harness.Eventually(t, "the slow call runs", func() bool { return s.Exists("began") })
	strangers := make([]net.Conn, 513)
	for i := range strangers {
		conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", s.Port))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		strangers[i] = conn
		_, _ = io.WriteString(conn, "POST /mcp HTTP/1.1\r\n")
	}
	_, _ = io.WriteString(strangers[len(strangers)-1], "Host: localhost\r\n\r\n")
	if _, err := strangers[len(strangers)-1].Read(make([]byte, 1)); err != nil {
		t.Errorf("the newest connection got no hearing: %v", err)
	}
	s.expect("the owner", s.post(transportRead), 200, "hello")
	_, _ = io.WriteString(strangers[0], "Host: localhost\r\n\r\n")
	if n, _ := strangers[0].Read(make([]byte, 1)); n > 0 {
		t.Error("the oldest stalled connection is still served")
	}
	s.Write("end", "")
	if err := <-slow; err != nil {
		t.Errorf("the owner's running call was cut off: %v", err)
	}
	peaksBelow(t, s.server, usualMegabytes)
}

func TestTransportNobodyWaitsBehindOpenPolls(t *testing.T) {
	s := newTransportSite(t, nil)
	for _, client := range []*harness.Client{s.HTTP(), s.Stdio()} {
		id := client.Must("process_start", harness.Args{"command": "cat"}).String("results.0.processId")
		var polls sync.WaitGroup
		var sent, answered atomic.Int32
		for range 100 {
			polls.Go(func() {
				sent.Add(1)
				result, err := client.Try(t.Context(), "process_read", harness.Args{"processId": id, "waitFor": "released", "waitMs": 45000})
				if answered.Add(1); t.Context().Err() == nil && !strings.Contains(result.Text, "released") {
					t.Errorf("a poll ended with %s, %v", result.Text, err)
				}
			})
		}
		harness.Eventually(t, "the polls are sent", func() bool { return sent.Load() == 100 })
		for range 50 {
			client.Must("fs_readFile", harness.Args{"path": "a.txt"})
		}
		if n := answered.Load(); n > 0 {
			t.Errorf("%d polls ended before the reads did", n)
		}
		client.Must("process_write", harness.Args{"processId": id, "input": "released\n"})
		polls.Wait()
	}
}

func TestTransportAbandonedSessionsLeaveMemoryFlat(t *testing.T) {
	s := newTransportSite(t, harness.Args{"rateLimit": 0})
	residentAfter := func(handshakes int) float64 {
		for i := range handshakes {
			s.expect("initialize", s.post(transportInitialize([]string{`{}`, `{"elicitation":{}}`}[i%2])), 200, "codehands")
		}
		return s.server.Megabytes("RssAnon")
	}
	if warm, after := residentAfter(1000), residentAfter(5000); after > warm+8 {
		t.Errorf("5,000 handshakes took the heap from %.0f to %.0f MB", warm, after)
	}
}

func TestTransportListsOnlyWhatCanBeCalled(t *testing.T) {
	s := newTransportSite(t, nil)
	for _, client := range []*harness.Client{s.HTTP(), s.Stdio()} {
		for _, disabled := range [][]string{{}, {"fs_readFile"}} {
			s.Configure(harness.Args{"disabledTools": disabled})
			list, err := client.Request(context.Background(), "tools/list", nil)
			listed, works := strings.Contains(string(list), `"name":"fs_readFile"`), !client.Call("fs_readFile", harness.Args{"path": "a.txt"}).Failed()
			if want := len(disabled) == 0; err != nil || listed != want || works != want {
				t.Errorf("with %v disabled: listed %v, works %v, %v", disabled, listed, works, err)
			}
		}
		if result := client.Call("request_user_input", harness.Args{"message": "Which?"}); result.Code() != "UNSUPPORTED" {
			t.Errorf("asking a client that has no forms: %s", result.Text)
		}
	}
}
