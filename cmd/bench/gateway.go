package main

import (
	"bufio"
	"context"
	"strings"

	"codehands/cmd/internal/harness"
)

// webServer is a server by URL as the official SDK makes one: a session for each client, and replies as events.
const webServer = `
import {createServer} from 'node:http';
import {readFile} from 'node:fs/promises';
import {McpServer} from '@modelcontextprotocol/sdk/server/mcp.js';
import {StreamableHTTPServerTransport} from '@modelcontextprotocol/sdk/server/streamableHttp.js';
const sessions = new Map();
const web = createServer({keepAliveTimeout: 120_000}, async (request, response) => {
  const id = request.headers['x-session'];
  if (!sessions.has(id)) {
    const server = new McpServer({name: 'web', version: '1'});
    server.registerTool('page', {}, async () => ({content: [{type: 'text', text: await readFile(process.argv[1], 'utf8')}]}));
    sessions.set(id, new StreamableHTTPServerTransport({sessionIdGenerator: () => id}));
    await server.connect(sessions.get(id));
  }
  await sessions.get(id).handleRequest(request, response);
}).listen(0, '127.0.0.1', () => console.log('http://127.0.0.1:' + web.address().port));`

// gateway times calls to a mounted server beside the same calls made straight to it.
func gateway(b *bench) {
	s := b.stage(0)
	const target = 0.5
	through := func(server, tool string, arguments args, want string) func(*harness.Client) {
		return s.call("mcp_call", args{"server": server, "tool": tool, "arguments": arguments}, want)
	}
	if b.wants("4 KB by URL") {
		s.start()
		url := s.serveByURL()
		s.Configure(args{"mcpServers": args{"web": args{"url": url, "headers": args{"X-Session": "mounted"}}}})
		direct, page := s.joinByURL(url), s.call("page", nil, "step(")
		warmNode(s.http, through("web", "page", nil, "step("))
		b.overhead("4 KB by URL", target, s, through("web", "page", nil, "step("), peer{"direct", func() { page(direct) }})
	}

	s.Configure(args{"mcpServers": args{"files": args{"command": s.fileServer().Path, "args": s.fileServer().Args[1:]}}})
	small, large := args{"path": s.Path("bench/page.txt")}, strings.Repeat(page, 256)
	warm := once(func() *harness.Client {
		s.start()
		s.Write("bench/large.txt", large)
		s.Shell("head -c 300000 /dev/urandom > bench/shot.png")
		return warmNode(s.http, through("files", "read_text_file", small, "step("))
	})
	for _, c := range []struct {
		name, tool string
		arguments  args
		want       string
		target     float64
	}{
		{"4 KB", "read_text_file", small, "step(", target},
		{"an image of 300 KB", "read_media_file", args{"path": s.Path("bench/shot.png")}, "", 0},
		{"a result of 1 MB", "read_text_file", args{"path": s.Path("bench/large.txt")}, "step(", 0},
		{"an argument of 1 MB", "write_file", args{"path": s.Path("bench/written.txt"), "content": large}, "written.txt", 0},
	} {
		if b.wants(c.name) {
			warm()
			b.overhead(c.name, c.target, s, through("files", c.tool, c.arguments, c.want), s.onFileServer(s.call(c.tool, c.arguments, c.want)))
		}
	}
}

// serveByURL starts webServer and returns its address.
func (s *stage) serveByURL() string {
	server := harness.Node(s.t, "-e", webServer, s.Path("bench/page.txt"))
	printed, err := server.StdoutPipe()
	s.check(err)
	s.check(server.Start())
	s.t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	url, err := bufio.NewReader(printed).ReadString('\n')
	s.check(err)
	return strings.TrimSpace(url)
}

// joinByURL opens a session of its own on webServer.
func (s *stage) joinByURL(url string) *harness.Client {
	header := harness.Headers("none")
	header.Set("X-Session", "direct")
	header.Set("Mcp-Session-Id", "direct")
	client := harness.NewTimingClient(s.t, url, header)
	_, err := client.Request(context.Background(), "initialize", harness.InitializeParams())
	s.check(err)
	return client
}
