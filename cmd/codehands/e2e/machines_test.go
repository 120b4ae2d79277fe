package e2e

import (
	"crypto/rand"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// machinesConnect serves a remote workspace, and returns a client that works there.
func machinesConnect(t *testing.T, remote harness.Remote) (*harness.Site, *harness.Client) {
	site := harness.New(t)
	site.Attach(remote)
	site.Start()
	client := site.HTTP()
	client.Meta = harness.Args{"threadId": "chat"}
	client.Must("workspace_set", harness.Args{"workspace": "far"})
	return site, client
}

func TestToolSuiteOnOtherMachines(t *testing.T) {
	for name, reach := range map[string]func(harness.T) harness.Remote{"ssh": harness.BehindSSH, "prefix": harness.BehindPrefix} {
		t.Run(name, func(t *testing.T) {
			runToolSuite(t, func(t *testing.T) (*harness.Site, *harness.Client) {
				remote := reach(t)
				_, client := machinesConnect(t, remote)
				return remote.Site, client
			})
		})
	}
}

func TestAnotherMachineHasItsOwnSandboxAndApprovals(t *testing.T) {
	remote := harness.BehindSSH(t)
	site, client := machinesConnect(t, remote)
	read := harness.Args{"command": "cat " + remote.Home + "/.ssh/sshd_config"}
	if result := client.Call("process_run", read); !result.Failed() || result.Get("results.0.hint") == nil {
		t.Errorf("the remote owner's file was read, or no hint was given: %s", result.Text)
	}
	read["sandbox"] = "off"
	site.MustRun("approve", client.Call("process_run", read).String("results.0.error.approvalId"))
	if result := client.Must("process_run", read); !strings.Contains(result.Text, "ListenAddress") {
		t.Errorf("got %s", result.Text)
	}
}

func TestACutLinkFailsOneCallClearly(t *testing.T) {
	remote := harness.BehindSSH(t)
	remote.Machine["sshArgs"] = append(remote.Machine["sshArgs"].([]string), "-o", "PermitLocalCommand=yes", "-o", "LocalCommand=echo $PPID > "+remote.Home+"/link")
	site, client := machinesConnect(t, remote)
	cut := make(chan harness.Result)
	go func() {
		cut <- client.Call("process_run", harness.Args{"command": "echo begun; touch begun; sleep 600"})
	}()
	harness.Eventually(t, "the command to begin", func() bool { return remote.Exists("begun") })
	site.Shell("kill -9 $(cat " + remote.Home + "/link)") // the router's own ssh client
	if result := <-cut; result.Code() != "EXECUTOR_RESTARTED" {
		t.Errorf("got %s", result.Text)
	}
	if result := client.Must("process_run", harness.Args{"command": "ls"}); result.String("results.0.stdout") != "begun\n" {
		t.Errorf("got %s", result.Text)
	}
}

func TestAMachineThatNeverAnswersHoldsUpNoOther(t *testing.T) {
	site := harness.New(t)
	site.Write("a.txt", "here")
	site.Configure(harness.Args{
		"machines":   harness.Args{"mute": harness.Args{"command": []string{"sh", "-c", "touch " + site.Path("tried") + "; cat >/dev/null"}}, "gone": harness.Args{"command": []string{"sh", "-c", "echo no route >&2"}}},
		"workspaces": []any{site.Workspace, harness.Args{"path": "/srv/a", "machine": "mute"}, harness.Args{"path": "/srv/b", "machine": "gone"}},
	})
	site.Start()
	client := site.HTTP()
	waited := make(chan struct{})
	go func() {
		defer close(waited)
		_, _ = client.Try(t.Context(), "fs_readFile", harness.Args{"workspace": "a", "path": "x"})
	}()
	harness.Eventually(t, "the mute machine to be tried", func() bool { return site.Exists("tried") })
	client.Must("fs_readFile", harness.Args{"path": site.Path("a.txt")})
	if result := client.Call("fs_readFile", harness.Args{"workspace": "b", "path": "x"}); result.Code() != "EXECUTOR_UNAVAILABLE" || !strings.Contains(result.Text, "no route") {
		t.Errorf("got %s", result.Text)
	}
	select {
	case <-waited:
		t.Error("the other calls were answered only after the mute machine was given up")
	default:
	}
}

func TestACopyBetweenMachinesArrivesIntact(t *testing.T) {
	remote := harness.BehindSSH(t)
	site, client := machinesConnect(t, remote)
	content := make([]byte, 3<<20)
	_, _ = rand.Read(content)
	site.Write("tools/data.bin", string(content))
	site.Shell("chmod 751 tools/data.bin; ln -s data.bin tools/link")
	client.Must("fs_copy", harness.Args{"sourcePath": site.Path("tools"), "destinationPath": remote.Path("copy"), "recursive": true})
	client.Must("fs_copy", harness.Args{"sourcePath": remote.Path("copy/data.bin"), "destinationPath": site.Path("back.bin")})
	remote.Shell(`[ -L copy/link ] && [ "$(stat -c %a copy/data.bin)" = 751 ]`)
	if remote.Read("copy/link") != string(content) || site.Read("back.bin") != string(content) {
		t.Error("the bytes differ")
	}
}
