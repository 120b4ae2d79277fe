package e2e

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"codehands/cmd/internal/harness"
)

// portsServer answers "dev", echoes what is posted, and echoes one WebSocket message.
const portsServer = `const server = require("http").createServer((request, reply) => request.method == "POST" ? request.pipe(reply) : reply.end("dev"))
server.on("upgrade", (request, socket) => {
  const accept = require("crypto").createHash("sha1").update(request.headers["sec-websocket-key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").digest("base64")
  socket.write("HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: " + accept + "\r\n\r\n")
  socket.once("data", frame => socket.end(Buffer.from([0x81, frame.length - 6, ...frame.subarray(6).map((byte, i) => byte ^ frame[2 + i % 4])])))
})
server.listen(process.argv[2], "127.0.0.1")`

func portsFetch(t *testing.T, method string, port int, body []byte) []byte {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, fmt.Sprintf("http://127.0.0.1:%d/", port), bytes.NewReader(body))
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

func TestPortsDevServer(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Write("server.js", portsServer) })
	hidden, published := harness.FreePort(t), harness.FreePort(t)
	id := c.start(harness.Args{"command": fmt.Sprint("setsid node server.js ", hidden, " & wait"), "waitForPort": hidden})
	c.prints(fmt.Sprint("curl -s localhost:", hidden), "dev")
	if !processPortIsFree(hidden) {
		t.Error("a port that was not published is open on the machine")
	}
	url := harness.Args{"url": fmt.Sprint("http://localhost:", hidden)}
	both := c.Must("batch", harness.Args{"calls": []harness.Args{{"tool": "http_request", "args": url}, {"tool": "process_terminate", "args": harness.Args{"processId": id}}}})
	if after := c.Call("http_request", url); both.String("results.0.data.results.0.body") != "dev" || !strings.Contains(after.Text, "nothing listens") {
		t.Errorf("before the end %s, after it %s", both.Text, after.Text)
	}

	start := harness.Args{"command": "node", "args": []string{"server.js", fmt.Sprint(published)}, "waitForPort": published, "ports": []int{published}}
	id = c.start(start)
	upload := bytes.Repeat([]byte(rand.Text()), 100_000)
	if !bytes.Equal(portsFetch(t, http.MethodPost, published, upload), upload) {
		t.Error("the relay changed the bytes")
	}
	socket, _, err := websocket.Dial(t.Context(), fmt.Sprint("ws://127.0.0.1:", published), nil) //nolint:bodyclose // the socket owns it
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = socket.CloseNow() }()
	_ = socket.Write(t.Context(), websocket.MessageText, []byte("reload"))
	if _, echoed, err := socket.Read(t.Context()); string(echoed) != "reload" {
		t.Errorf("the WebSocket gave %q, %v", echoed, err)
	}
	r := c.do("process_start", start)
	c.expect(r.Error.Code == "PORT_TAKEN", r)

	c.Must("process_terminate", harness.Args{"processId": id})
	c.start(start)
	if got := portsFetch(t, http.MethodGet, published, nil); string(got) != "dev" {
		t.Errorf("after a restart: %q", got)
	}
}

func TestPortsOfTheOwner(t *testing.T) {
	answer := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "database") }
	listed, unlisted := sandboxHostServer(t, answer), sandboxHostServer(t, answer)
	c := processSession(t, func(site *harness.Site) {
		site.Configure(harness.Args{"sandbox": harness.Args{"hostPorts": []int{listed}}})
	})
	if got := c.Must("http_request", harness.Args{"url": fmt.Sprint("http://127.0.0.1:", listed)}); got.String("results.0.body") != "database" {
		t.Errorf("got %s", got.Text)
	}
	c.prints(fmt.Sprint("curl -s localhost:", listed), "database")
	r := c.run(fmt.Sprint("curl -s localhost:", unlisted))
	c.expect(r.Status == "failed", r)

	c.Configure(harness.Args{"sandbox": nil})
	r = c.run(fmt.Sprint("curl -s localhost:", listed))
	c.expect(r.Status == "failed", r)
}

func TestPortsOnAnotherMachine(t *testing.T) {
	database := sandboxHostServer(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "database") })
	c := processSession(t, func(site *harness.Site) {
		remote := harness.BehindPrefix(t)
		remote.Write("server.js", portsServer)
		site.Attach(remote)
		site.Configure(harness.Args{"sandbox": harness.Args{"hostPorts": []int{database}}})
	})
	port := harness.FreePort(t)
	c.start(harness.Args{"workspace": "far", "command": fmt.Sprint("node server.js ", port), "waitForPort": port, "ports": []int{port}})
	r := c.do("process_run", harness.Args{"workspace": "far", "command": fmt.Sprint("curl -s localhost:", database)})
	c.expect(r.Stdout == "database" && string(portsFetch(t, http.MethodGet, port, nil)) == "dev", r)
}
