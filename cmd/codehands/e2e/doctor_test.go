package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// doctorWant runs doctor and requires, for each phrase, a finding that starts "status check: detail".
func doctorWant(t *testing.T, site *harness.Site, exitCode int, phrases ...string) {
	t.Helper()
	output := site.Run("doctor", "--json")
	var findings []struct{ Check, Status, Detail string }
	if err := json.Unmarshal([]byte(output.Stdout), &findings); err != nil {
		t.Fatalf("%v: %+v", err, output)
	}
	output.Stdout = ""
	for _, finding := range findings {
		output.Stdout += fmt.Sprintf("%s %s: %s\n", finding.Status, finding.Check, finding.Detail)
	}
	setupWant(t, output, exitCode, phrases...)
}

func TestDoctorTriesEachHop(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	doctorWant(t, site, 0, "ok config", "ok codex", "ok sandbox", "ok workspaces: 1", "warning server", "ok port", "warning clients")

	site.Configure(harness.Args{"publicUrl": proxyTo(t, site, nil).URL})
	site.Start()
	site.Stdio().Must("workspace_list", harness.Args{})
	doctorWant(t, site, 0, "ok server", "accepts your token", "ok public URL", "over stdio was last heard from")

	stranger := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token was sent to the public address")
		}
	}))
	site.Configure(harness.Args{"publicUrl": stranger.URL})
	doctorWant(t, site, 1, "fault public URL", "forward every path")
	stranger.Close()
	doctorWant(t, site, 1, "fault public URL", "cannot be reached")
}

func TestDoctorNamesFaults(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	site.Configure(harness.Args{
		"port": taken.Addr().(*net.TCPAddr).Port, "codexBinary": filepath.Join(site.Home, "gone"),
		"machines": harness.Args{
			"up":   harness.Args{"command": []string{"env"}, "codexBinary": harness.Codex(t).Binary},
			"down": harness.Args{"command": []string{"false"}},
		},
		"workspaces": []harness.Args{{"path": "~/missing", "machine": "up"}},
	})
	doctorWant(t, site, 1, "fault codex: codexBinary", "fault port", "fault codex on down", "ok sandbox on up", "warning workspaces on up")
}

func TestAMisspeltDisabledToolIsPointedOut(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Configure(harness.Args{"disabledTools": []string{"process-run"}})
	setupWant(t, site.Run("config", "--show"), 0, `"process-run", which is no tool`, "process_run")
	doctorWant(t, site, 0, `warning config: disabledTools has "process-run"`)
	site.Start()
	setupWant(t, site.Run("status"), 0, `"process-run", which is no tool`)
}

func TestACutOffConfigStopsEverythingAndIsKept(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	file := site.State.Path("config.json")
	half := site.Read(file)[:40]
	site.Write(file, half)
	for _, args := range [][]string{{"start"}, {"doctor"}, {"add", "project"}, {"connect", "cursor"}} {
		setupWant(t, site.Run(args...), 1, file+": line")
	}
	if site.Read(file) != half {
		t.Errorf("the config became %q", site.Read(file))
	}
}

func TestAConfigAsPeopleSaveItHoldsInARunningCore(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Start()
	client := site.HTTP()
	setupStandIn(t, site, "demo-tool", "")
	file := site.State.Path("config.json")
	saved := strings.Replace(site.Read(file), "{", "\uFEFF{ // mine\n\"blockedCommands\": [\"demo-tool http://a//b\",],", 1)
	site.Write(file, strings.ReplaceAll(saved, "\n", "\r\n"))
	if result := client.Call("process_run", harness.Args{"command": "demo-tool http://a//b"}); result.Code() != "COMMAND_BLOCKED" {
		t.Errorf("the rule does not hold: %s", result.Text)
	}

	site.MustRun("remove", "project")
	if result := client.Call("fs_writeFile", harness.Args{"path": site.Path("a"), "content": "a"}); !result.Failed() || site.Exists("a") {
		t.Errorf("a removed workspace was written: %s", result.Text)
	}
	site.MustRun("add", "~/project")
	client.Must("fs_writeFile", harness.Args{"path": "~/project/a", "content": "a"})
	if !site.Exists("a") || site.Exists("~") {
		t.Error("~ did not lead to the home")
	}
}

func TestLogsAndStartShowTheTimeline(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	setupWant(t, site.Run("logs"), 0, "No calls yet")
	server := site.Start()
	client := site.HTTP()
	client.Must("fs_writeFile", harness.Args{"path": "a.txt", "content": "one\ntwo\n"})

	follower := site.Command("logs", "-f", "--json")
	lines, err := follower.StdoutPipe()
	if err != nil || follower.Start() != nil {
		t.Fatal("logs -f did not start")
	}
	defer func() { _, _ = follower.Process.Kill(), follower.Wait() }()
	records := json.NewDecoder(lines)
	wantTool := func(tool string) {
		var record struct{ Tool string }
		if err := records.Decode(&record); err != nil || record.Tool != tool {
			t.Fatalf("logs -f gave %+v, %v; want %s", record, err, tool)
		}
	}
	wantTool("fs_writeFile")
	client.Call("process_run", harness.Args{"command": "exit 3"})
	wantTool("process_run")

	setupWant(t, site.Run("logs"), 0, "in project", "a.txt  +2 -0", "exit 3  exit 3", "2 calls")
	harness.Eventually(t, "start shows the command", func() bool { return strings.Contains(server.Output(), "exit 3") })
}
