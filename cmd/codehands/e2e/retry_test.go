package e2e

import (
	"context"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// retryCommand appends a line, then waits for the file "go" to appear.
const retryCommand = "echo ran >> log; until [ -e go ]; do sleep 0.05; done; echo finished"

// retryLose starts retryCommand and stops waiting for it.
func retryLose(t *testing.T, site *harness.Site, client *harness.Client) {
	t.Helper()
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	left := make(chan struct{})
	go func() {
		defer close(left)
		_, _ = client.Try(ctx, "process_run", harness.Args{"command": retryCommand})
	}()
	harness.Eventually(t, "the command runs", func() bool { return site.Exists("log") })
	leave()
	<-left
	client.Must("wait", harness.Args{"ms": 200}) // a round trip, by which the server has seen the first one go
}

func TestRetryAfterALostReply(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(*harness.Site) *harness.Client{"http": (*harness.Site).HTTP, "stdio": (*harness.Site).Stdio} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := harness.New(t)
			site.Start()
			client := connect(site)
			retryLose(t, site, client)
			site.Write("go", "")

			retry := client.Must("process_run", harness.Args{"command": retryCommand})
			if !retry.Bool("replayed") || retry.String("results.0.stdout") != "finished\n" || site.Read("log") != "ran\n" {
				t.Fatalf("the retry gave %s, and the log holds %q", retry.Text, site.Read("log"))
			}
			repeat := client.Must("process_run", harness.Args{"command": retryCommand})
			if repeat.Bool("replayed") || site.Read("log") != "ran\nran\n" {
				t.Errorf("a repeat after a delivered reply gave %s, and the log holds %q", repeat.Text, site.Read("log"))
			}
		})
	}
}

func TestRetryIsVoidedOnlyByAStepInItsWorkspace(t *testing.T) {
	t.Parallel()
	for written, replayed := range map[string]bool{"fix.txt": false, "../other/fix.txt": true} {
		site := harness.New(t)
		site.Write("../other/a.txt", "")
		site.Configure(harness.Args{"workspaces": []string{site.Workspace, site.Path("../other")}})
		site.Start()
		client := site.HTTP()
		retryLose(t, site, client)
		site.Write("go", "")
		harness.Eventually(t, "the first call ends", func() bool { return strings.Contains(site.MustRun("logs", "--json"), "process_run") })

		site.Stdio().Must("fs_writeFile", harness.Args{"path": site.Path(written), "content": "x"})
		if retry := client.Must("process_run", harness.Args{"command": retryCommand}); retry.Bool("replayed") != replayed {
			t.Errorf("after a write to %s: %s", written, retry.Text)
		}
	}
}

// On a timeout the official client sends notifications/cancelled and leaves the connection open.
func TestRetryAfterTheOfficialClientTimesOut(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Start()
	const script = `
		import { Client } from "@modelcontextprotocol/sdk/client/index.js";
		import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
		import { existsSync, writeFileSync } from "node:fs";
		import { setTimeout } from "node:timers/promises";
		const [url, token, command, workspace] = process.argv.slice(1);
		const client = new Client({ name: "test", version: "1" });
		await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: "Bearer " + token } } }));
		const call = { name: "process_run", arguments: { command } }, patience = new AbortController();
		client.callTool(call, undefined, { signal: patience.signal }).catch(() => {});
		while (!existsSync(workspace + "/log")) await setTimeout(20);
		patience.abort();
		await client.callTool({ name: "wait", arguments: { ms: 300 } });
		writeFileSync(workspace + "/go", "");
		console.log((await client.callTool(call)).content[0].text);
		await client.close();`
	output, err := harness.Node(t, "--input-type=module", "-e", script, site.URL("/mcp"), site.Token(), retryCommand, site.Workspace).CombinedOutput()
	if err != nil || !strings.Contains(string(output), `"replayed":true`) || site.Read("log") != "ran\n" {
		t.Errorf("the retry gave %s (%v), and the log holds %q", output, err, site.Read("log"))
	}
}
