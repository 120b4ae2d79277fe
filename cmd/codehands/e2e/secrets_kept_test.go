package e2e

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// Another machine has no watcher, so a new value is unknown until it is looked for.
func TestAStepsSummaryHidesASecretThatIsNew(t *testing.T) {
	site, client := machinesConnect(t, harness.BehindPrefix(t))
	client.Must("fs_writeFile", harness.Args{"path": ".env", "content": "API_KEY=" + secretsValue + "\n"})
	client.Must("process_run", harness.Args{"command": "echo " + secretsValue + " >copy"})
	shown := site.MustRun("history", "--workspace", "far")
	if secretsWatcher(t, secretsValue)("history", shown); !strings.Contains(shown, ">copy") {
		t.Errorf("the step is missing: %s", shown)
	}
}

func TestAnUploadLeavesNoPlaceholderInAnEnvFile(t *testing.T) {
	site := harness.New(t)
	const file = "API_KEY=" + secretsValue + "\n"
	site.Write(".env", file)
	site.Start()
	client := site.HTTP()
	masked := client.Must("fs_readFile", harness.Args{"path": ".env"}).String("results.0.content")
	if got := transferUse(t, "PUT", transferURL(client, "upload", ".env"), masked); site.Read(".env") != file || !strings.Contains(got.body, "fs_writeFile") {
		t.Errorf("got %+v, and the file holds %q", got, site.Read(".env"))
	}
	long := strings.Repeat("PORT=3000\n", 50_000)
	if got := transferUse(t, "PUT", transferURL(client, "upload", ".env"), long); site.Read(".env") != long {
		t.Errorf("an ordinary upload: %+v", got)
	}
}

func TestAReplacedSecretStaysMaskedAfterARestart(t *testing.T) {
	site := harness.New(t)
	site.Write(".env", "API_KEY="+secretsValue+"\n")
	site.Start()
	client := site.HTTP()
	job := client.Must("process_start", harness.Args{"command": ". ./.env; echo key $API_KEY | tee copy", "waitFor": "key"}).String("results.0.processId")
	client.Must("process_read", harness.Args{"processId": job, "untilExit": true})
	client.Must("fs_writeFile", harness.Args{"path": "copy", "content": "gone\n"})
	site.Write(".env", "PORT=1\n")
	harness.Eventually(t, "the value is stored with no orderly stop", func() bool { return site.Exists(site.State.Path("secrets.json")) })
	site.Restart()
	client = site.HTTP()
	for what, shown := range map[string]string{
		"output": client.Must("process_read", harness.Args{"processId": job}).String("results.0.chunks.0.text"),
		"diff":   site.MustRun("history", "2"),
	} {
		if !strings.Contains(shown, "key [secret:") {
			t.Errorf("the %s: %s", what, shown)
		}
	}
	for tool, args := range map[string]harness.Args{
		"fs_readFile": {"path": site.State.Path("secrets.json")},
		"process_run": {"command": "cat " + site.State.Path("secrets.json")},
	} {
		if result := client.Call(tool, args); result.Bool("results.0.success") {
			t.Errorf("%s read the stored values", tool)
		}
	}
}

func TestANewEnvFileThatIsRenamedStaysMasked(t *testing.T) {
	site := harness.New(t)
	site.Start()
	client := site.HTTP()
	client.Must("process_run", harness.Args{"command": "mkdir api"})
	site.Write("api/.env", "API_KEY="+secretsValue+"\n")
	client.Must("fs_move", harness.Args{"sourcePath": "api/.env", "destinationPath": "api/env.bak"})
	if shown := client.Must("fs_readFile", harness.Args{"path": "api/env.bak"}).String("results.0.content"); strings.Contains(shown, secretsValue) {
		t.Errorf("shown: %s", shown)
	}
}
