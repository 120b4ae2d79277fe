package e2e

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"codehands/cmd/internal/harness"
	"codehands/router/control"
)

func lifecycleStatus(site *harness.Site) (control.Status, error) {
	core, err := control.Dial(context.Background(), site.State)
	if err != nil {
		return control.Status{}, err
	}
	return control.GetStatus.Call(context.Background(), core, control.None{})
}

func lifecyclePID(t *testing.T, site *harness.Site) int {
	t.Helper()
	status, err := lifecycleStatus(site)
	if err != nil {
		t.Fatal(err)
	}
	return status.PID
}

func lifecycleSignal(t *testing.T, pid int, signal os.Signal) {
	t.Helper()
	process, err := os.FindProcess(pid)
	if err == nil {
		err = process.Signal(signal)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// lifecycleGone waits for the core to exit without asking it anything, which would count as a use.
func lifecycleGone(t *testing.T, site *harness.Site) {
	t.Helper()
	harness.Eventually(t, "the core exits", func() bool {
		_, err := control.Dial(t.Context(), site.State)
		return errors.Is(err, control.ErrNotRunning)
	})
}

func TestLifecycleAdaptersShareACoreThatLeavesAfterThemAndTheirJobs(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	clients := make([]*harness.Client, 4)
	var starting sync.WaitGroup
	for i := range clients {
		starting.Go(func() { clients[i] = site.Stdio() })
	}
	starting.Wait()
	if status, err := lifecycleStatus(site); err != nil || status.Adapters != len(clients) || !status.OnDemand {
		t.Fatalf("got %+v, %v", status, err)
	}
	id := clients[0].Must("process_start", harness.Args{"command": "sleep 6; touch finished"}).String("results.0.processId")
	if list := clients[1].Must("process_list", nil); !strings.Contains(list.Text, id) {
		t.Errorf("another adapter does not see the job: %s", list.Text)
	}
	for _, client := range clients {
		client.Close()
	}
	lifecycleGone(t, site)
	if !site.Exists("finished") {
		t.Error("the core left while a job was running")
	}
}

func TestLifecycleAdapterOutlivesItsCore(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Write("second/b.txt", "in second")
	site.Configure(harness.Args{"workspaces": []string{site.Path("../first"), site.Path("second")}})
	site.Write("../first/b.txt", "in first")
	client := site.Stdio()
	client.Must("workspace_set", harness.Args{"workspace": "second"})

	cut := make(chan error)
	go func() {
		_, err := client.Try(t.Context(), "process_run", harness.Args{"command": "echo once >> log; sleep 40"})
		cut <- err
	}()
	harness.Eventually(t, "the command runs", func() bool { return site.Exists("second/log") && site.Read("second/log") != "" })
	lifecycleSignal(t, lifecyclePID(t, site), os.Kill)
	if err := <-cut; err == nil || !strings.Contains(err.Error(), "may or may not have taken effect") {
		t.Errorf("the call in flight ended with %v", err)
	}
	for range 2 {
		if len(client.Tools()) == 0 {
			t.Error("no tools after the restart")
		}
		if got := client.Must("fs_readFile", harness.Args{"path": "b.txt"}).String("results.0.content"); got != "in second" {
			t.Errorf("the active workspace was lost: read %q", got)
		}
		site.MustRun("stop")
	}
	if log := site.Read("second/log"); log != "once\n" {
		t.Errorf("the interrupted call was sent again: %q", log)
	}
}

func TestLifecycleStartJoinsACoreAndLeavesItsJobsRunning(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	extra := filepath.Join(site.Home, "extra", "c.txt")
	site.Write(extra, "extra")
	stdio := site.Stdio()
	id := stdio.Must("process_start", harness.Args{"command": "cat"}).String("results.0.processId")
	echoes := func(client *harness.Client, word string) {
		t.Helper()
		if reply := client.Must("process_write", harness.Args{"processId": id, "input": word + "\n", "waitFor": word}); !strings.Contains(reply.Text, word) {
			t.Errorf("the job no longer answers: %s", reply.Text)
		}
	}
	for i, port := range []int{site.Port, harness.FreePort(t)} {
		site.Port = port
		server := site.Start(filepath.Dir(extra), "--port", strconv.Itoa(port))
		site.HTTP().Must("fs_readFile", harness.Args{"path": extra})
		echoes(site.HTTP(), fmt.Sprint("joined", i))

		lifecycleSignal(t, server.PID(), os.Interrupt)
		harness.Eventually(t, "start has left", func() bool {
			status, err := lifecycleStatus(site)
			return server.Exited() && err == nil && status.OnDemand && len(status.Workspaces) == 1
		})
		echoes(stdio, fmt.Sprint("left", i))
		if result := stdio.Call("fs_readFile", harness.Args{"path": extra}); !result.Failed() {
			t.Errorf("the run's folder is still approved: %s", result.Text)
		}
	}
	if _, err := site.HTTP().Try(t.Context(), "workspace_list", nil); err == nil {
		t.Error("the run's port is still served")
	}
}

func TestLifecycleStdioNeedsNeitherThePortNorCodex(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", fmt.Sprint("127.0.0.1:", site.Port))
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	site.Configure(harness.Args{"codexBinary": filepath.Join(site.Home, "no-codex")})
	if result := site.Stdio().Call("fs_writeFile", harness.Args{"path": "a.txt", "content": "x"}); !result.Failed() || !strings.Contains(result.Text, "codexBinary") {
		t.Errorf("with no Codex: %s", result.Text)
	}
	server := site.Start("--port", "0")
	harness.Eventually(t, "start names the fix", func() bool { return strings.Contains(server.Output(), "codexBinary") })
}

// lifecycleProcesses lists the live processes whose command line or environment holds the mark.
func lifecycleProcesses(mark string) (found []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		command, _ := os.ReadFile(folder + "/cmdline")
		environment, _ := os.ReadFile(folder + "/environ")
		if strings.Contains(string(command)+string(environment), mark) {
			found = append(found, fmt.Sprintf("%s %q", folder, command))
		}
	}
	return found
}

func TestLifecycleNothingOutlivesTheCore(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self/environ"); err != nil {
		t.Skip("processes are found through /proc")
	}
	for name, end := range map[string]func(*harness.Site){"SIGKILL": (*harness.Site).Kill, "stop": (*harness.Site).Stop} {
		t.Run(name, func(t *testing.T) {
			site := harness.New(t)
			site.Start()
			client := site.HTTP()
			stubborn := `trap '' HUP TERM INT; setsid sleep 300 & sleep 300 & echo up; wait`
			for _, tty := range []bool{false, true} {
				client.Must("process_start", harness.Args{"command": stubborn, "tty": tty, "env": harness.Args{"MARK": site.Home}, "waitFor": "up"})
			}
			if running := lifecycleProcesses(site.Home); len(running) < 8 {
				t.Fatalf("the search misses some of the tree: %v", running)
			}
			end(site)
			defer func() {
				if t.Failed() {
					t.Logf("left: %v", lifecycleProcesses(site.Home))
				}
			}()
			harness.Eventually(t, "every process is gone", func() bool { return len(lifecycleProcesses(site.Home)) == 0 })
			site.Start() // the lock, the socket and the port are all free again
		})
	}
}

func TestLifecycleEachAdapterWorksInTheFolderItBrought(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	clients := map[string]*harness.Client{}
	for _, name := range []string{"one", "two"} {
		site.Write("../"+name+"/name.txt", name)
		clients[name] = harness.NewStdioClient(t, site.Command("stdio", name))
	}
	for name, client := range clients {
		if got := client.Must("fs_readFile", harness.Args{"path": "name.txt"}).String("results.0.content"); got != name {
			t.Errorf("the adapter of %q read in %q", name, got)
		}
	}
	clients["one"].Close()
	harness.Eventually(t, "its folder is withdrawn", func() bool {
		return clients["two"].Call("fs_readFile", harness.Args{"path": site.Path("../one/name.txt")}).Failed()
	})
	if output := site.Run("stdio", "missing"); output.ExitCode != 1 || output.Stdout != "" || !strings.Contains(output.Stderr, "missing") {
		t.Errorf("a folder that is not there: %+v", output)
	}
}
