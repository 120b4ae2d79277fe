package execclient

// These tests pin what CodeHands relies on in exec-server. After a change of
// the pinned version, a failure here names the assumption that no longer holds.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"codehands/execclient/codex"
	"codehands/execclient/codex/codextest"
	"codehands/policy"
	"codehands/policy/fault"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func tempDir(t *testing.T) string { return must(filepath.EvalSymlinks(t.TempDir())) }

func startServer(t *testing.T) *Conn {
	t.Helper()
	conn := must(Local(codextest.Binary(t), tempDir(t)).Start(t.Context()))
	t.Cleanup(func() {
		conn.Close()
		<-conn.gone
	})
	return conn
}

func shell(script string, arguments ...string) Command {
	return SystemCommand(append([]string{"sh", "-c", script, "sh"}, arguments...)...)
}

func wantCode(t *testing.T, err error, code fault.Code) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Errorf("got %v, want %s", err, code)
	}
}

// transcript collects a process's output.
type transcript struct {
	mu   sync.Mutex
	text string
}

func (r *transcript) add(_ Stream, chunk []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.text += string(chunk)
}

func (r *transcript) await(t *testing.T, text string) {
	t.Helper()
	eventually(t, "the output "+text, func() bool {
		r.mu.Lock()
		defer r.mu.Unlock()
		return strings.Contains(r.text, text)
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestHandshakeDescribesThePinnedServer(t *testing.T) {
	info := startServer(t).Info
	if info.Version != codex.Version || info.Home == "" || info.Shell == "" {
		t.Errorf("got %+v", info)
	}
	for _, program := range []string{info.Codex(), info.Ripgrep()} {
		if _, err := os.Stat(program); err != nil {
			t.Error(err)
		}
	}
}

func TestOurURIsAreCanonical(t *testing.T) {
	conn, dir := startServer(t), tempDir(t)
	path := dir + "/ !\"#$%&'()*+,-.:;<=>?@[\\]^_`{|}~é語\t"
	check(conn.WriteFile(t.Context(), path, nil))
	must(os.Stat(path))
	var result struct {
		Path string `json:"path"`
	}
	check(conn.call(t.Context(), "fs/canonicalize", pathParams{Path: fileURI(path)}, &result))
	if ours := string(must(fileURI(path).MarshalText())); ours != result.Path {
		t.Errorf("we write %s, the server %s", ours, result.Path)
	}
}

func TestFileCallsRefuseLinksAnywhereInThePath(t *testing.T) {
	conn, dir, ctx := startServer(t), tempDir(t), t.Context()
	check(os.MkdirAll(dir+"/real", 0o700))
	check(os.WriteFile(dir+"/real/file", []byte("kept"), 0o600))
	check(os.Symlink("real", dir+"/folder-link"))
	check(os.Symlink("real/file", dir+"/file-link"))
	check(os.Symlink("real/new", dir+"/dangling"))
	for _, name := range []string{"folder-link/file", "folder-link/new", "file-link", "dangling"} {
		path := dir + "/" + name
		_, readErr := conn.ReadFile(ctx, path)
		_, statErr := conn.Metadata(ctx, path)
		for i, err := range []error{readErr, statErr, conn.WriteFile(ctx, path, nil), conn.Remove(ctx, path), conn.CreateDirectory(ctx, path, true)} {
			// FindLink takes "not found" as proof that no link was passed.
			if err == nil || fault.Is(err, fault.NotFound) {
				t.Errorf("call %d on %s: got %v", i, name, err)
			}
		}
	}
	if names := must(os.ReadDir(dir + "/real")); len(names) != 1 || string(must(os.ReadFile(dir+"/real/file"))) != "kept" {
		t.Errorf("the target changed: %v", names)
	}
	if resolved, links, err := conn.Resolve(ctx, dir+"/dangling"); resolved != dir+"/real/new" || len(links) != 1 {
		t.Errorf("resolved to %s through %v: %v", resolved, links, err)
	}
	check(conn.RemoveTree(ctx, dir+"/folder-link"))
	must(os.Stat(dir + "/real/file"))
}

func TestRefusalsGetTheirCause(t *testing.T) {
	conn, dir, ctx := startServer(t), tempDir(t), t.Context()
	check(conn.WriteFile(ctx, dir+"/file", nil))
	check(must(conn.Run(ctx, SystemCommand("mkfifo", dir+"/pipe"))).Err())
	read := func(path string) error { _, err := conn.ReadFile(ctx, path); return err }
	wantCode(t, read(dir+"/missing"), fault.NotFound)
	wantCode(t, read(dir), fault.NotAFile)
	wantCode(t, read(dir+"/pipe"), fault.NotAFile)
	wantCode(t, conn.WriteFile(ctx, dir+"/pipe", nil), fault.NotAFile)
	wantCode(t, read(dir+"/file/below"), fault.NotADirectory)
	wantCode(t, read(dir+"/"+strings.Repeat("n", 300)), fault.InvalidArgument)
	wantCode(t, conn.CreateDirectory(ctx, dir+"/a/b", false), fault.NotFound)
	wantCode(t, conn.Remove(ctx, dir+"/missing"), fault.NotFound)
	wantCode(t, conn.Remove(ctx, dir), NotEmpty)
	_, err := conn.Run(ctx, SystemCommand("no-such-program"))
	wantCode(t, err, CommandNotFound)
}

func TestWritingKeepsTheModeAndCopyingCarriesIt(t *testing.T) {
	conn, dir, ctx := startServer(t), tempDir(t), t.Context()
	check(os.WriteFile(dir+"/script", []byte("old"), 0o700))
	check(conn.WriteFile(ctx, dir+"/script", []byte("new")))
	check(conn.Copy(ctx, dir+"/script", dir+"/copy"))
	if mode := must(os.Stat(dir + "/copy")).Mode(); mode != 0o700 || string(must(conn.ReadFile(ctx, dir+"/copy"))) != "new" {
		t.Errorf("the copy has mode %v", mode)
	}
}

func TestHandlesMoveBlocks(t *testing.T) {
	conn, path, ctx := startServer(t), tempDir(t)+"/big", t.Context()
	content := bytes.Repeat([]byte("0123456"), blockBytes/3)
	writing := must(conn.Create(ctx, path))
	must(writing.WriteFrom(ctx, bytes.NewReader(content)))
	check(writing.Close())
	got := make([]byte, len(content))
	if n, err := must(conn.Open(ctx, path)).ReadAt(ctx, got, 5); !errors.Is(err, io.EOF) || !bytes.Equal(got[:n], content[5:]) {
		t.Errorf("read %d bytes of %d: %v", n, len(content)-5, err)
	}
}

func TestOversizedMessagesFailOnlyTheirCall(t *testing.T) {
	conn, path, ctx := startServer(t), tempDir(t)+"/huge", t.Context()
	huge := make([]byte, maxReplyBytes*3/4+1<<20)
	wantCode(t, conn.WriteFile(ctx, path, huge), fault.TooLarge)
	check(os.WriteFile(path, huge, 0o600))
	if _, err := conn.ReadFile(ctx, path); err == nil || !strings.Contains(err.Error(), "too large") {
		t.Errorf("got %v", err)
	}
	must(conn.Metadata(ctx, path))
}

func TestProcessesGetOnlyTheGivenEnvironmentAndNoInput(t *testing.T) {
	t.Setenv("OWNERS_VARIABLE", "private")
	output := must(startServer(t).Run(t.Context(), shell(`cat; echo "[$OWNERS_VARIABLE]"; echo oops >&2; exit 3`)))
	if string(output.Stdout) != "[]\n" || string(output.Stderr) != "oops\n" || output.ExitCode != 3 {
		t.Errorf("got %+v", output)
	}
}

func TestAllOutputIsPushedInOrder(t *testing.T) {
	var want bytes.Buffer
	for i := range 500_000 { // well past the 1 MiB that the server itself keeps
		fmt.Fprintln(&want, i+1)
	}
	if got := must(startServer(t).Run(t.Context(), SystemCommand("seq", "500000"))).Stdout; !bytes.Equal(got, want.Bytes()) {
		t.Errorf("got %d bytes, want %d", len(got), want.Len())
	}
}

func TestTerminateEndsChildrenThatLeftTheGroup(t *testing.T) {
	var output transcript
	// The children hold the output open, so Closed proves that they have ended.
	script := `(setsid sleep 600 &); setsid env -i /bin/sh -c 'echo ready; sleep 600' & wait`
	process := must(startServer(t).Start(t.Context(), shell(script), output.add))
	output.await(t, "ready")
	check(process.Terminate(t.Context()))
	eventually(t, "the output to close", func() bool { return isClosed(process.Closed()) })
}

func TestOutputCutOffAfterTheExitIsNotTakenForWhole(t *testing.T) {
	_, err := startServer(t).Run(t.Context(), shell(`(sleep 0.3; kill -9 $PPID; sleep 1; echo late) & exit 0`))
	wantCode(t, err, fault.ExecutorRestarted)
}

func TestInputIsRefusedWithoutAPipe(t *testing.T) {
	process := must(startServer(t).Start(t.Context(), shell("sleep 600"), new(transcript).add))
	wantCode(t, process.Write(t.Context(), []byte("x")), StdinClosed)
}

func TestClosingTheServersInputEndsItsProcesses(t *testing.T) {
	conn := startServer(t)
	var output transcript
	process := must(conn.Start(t.Context(), shell("echo $$; sleep 600"), output.add))
	output.await(t, "\n")
	conn.Close()
	if _, err := process.Result(); !errors.Is(err, ErrLost) {
		t.Errorf("got %v", err)
	}
	other := startServer(t)
	eventually(t, "the process to end", func() bool {
		state := must(other.Run(t.Context(), SystemCommand("ps", "-o", "stat=", "-p", strings.TrimSpace(output.text)))).Stdout
		return len(state) == 0 || state[0] == 'Z'
	})
}

func TestHTTPStreamsItsBody(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusTeapot)
		_, _ = io.Copy(w, io.MultiReader(strings.NewReader(r.Header.Get("Greeting")), r.Body))
	}))
	defer server.Close()
	var body []byte
	request := HTTPRequest{Method: "POST", URL: server.URL, Headers: []Header{{"Greeting", "hello,"}}, Body: []byte("there")}
	response := must(startServer(t).HTTP(t.Context(), request, func(chunk []byte) { body = append(body, chunk...) }))
	if err := response.Err(); err != nil || response.Status != http.StatusTeapot || string(body) != "hello,there" {
		t.Errorf("got %d %q: %v", response.Status, body, err)
	}
}

func TestSupervisorRestartsThreeTimesThenWaitsForACall(t *testing.T) {
	launch := Local(codextest.Binary(t), tempDir(t))
	started, crashed := make(chan *Conn, 8), make(chan bool, 8)
	supervisor := Supervise(func(ctx context.Context) (*Conn, error) {
		conn := must(launch.Start(ctx))
		started <- conn
		return conn, nil
	}, func() { crashed <- true })
	defer supervisor.Close()
	must(supervisor.Conn(t.Context()))
	for range 1 + maxRestarts {
		_, err := (<-started).Run(t.Context(), shell("kill -9 $PPID"))
		wantCode(t, err, fault.ExecutorRestarted)
		<-crashed
	}
	eventually(t, "the supervisor to give up", func() bool { return supervisor.Fault() != nil })
	if len(started) > 0 {
		t.Fatal("it restarted a fourth time")
	}
	if !must(supervisor.Conn(t.Context())).Alive() || supervisor.Fault() != nil {
		t.Errorf("a later call did not bring it back: %v", supervisor.Fault())
	}
}

func TestARestartEndsWhatAKilledServerLeftRunning(t *testing.T) {
	dir := tempDir(t)
	supervisor := Supervise(Local(codextest.Binary(t), dir).Start, func() {})
	defer supervisor.Close()
	script := `setsid flock "$1/lock" sh -c "kill -9 $PPID; sleep 600" & wait`
	_, err := must(supervisor.Conn(t.Context())).Run(t.Context(), shell(script, dir))
	wantCode(t, err, fault.ExecutorRestarted)
	check(must(startServer(t).Run(t.Context(), SystemCommand("flock", "--timeout", "60", dir+"/lock", "true"))).Err())
}

func TestAFailedLaunchRepeatsItsLastWords(t *testing.T) {
	_, err := Prefixed([]string{"env", "HOME=" + tempDir(t), "SHELL=/bin/sh"}, "/no/such/codex").Start(t.Context())
	if err == nil || !strings.Contains(err.Error(), "not installed there") {
		t.Errorf("got %v", err)
	}
}

func FuzzURIsRoundTrip(f *testing.F) {
	for _, path := range []string{"/a b/ü%41", "C:/code/app (copy)", "//server/share/x"} {
		f.Add(path)
	}
	f.Fuzz(func(t *testing.T, path string) {
		posix := policy.Linux.IsAbs(path) && policy.Linux.Clean(path) == path && !strings.Contains(path, ":/")
		windows := policy.Windows.IsAbs(path) && policy.Windows.Clean(path) == path && path[0] != ':' && !strings.HasPrefix(path, "///")
		var back fileURI
		if err := back.UnmarshalText(must(fileURI(path).MarshalText())); (posix || windows) && (err != nil || string(back) != path) {
			t.Errorf("%q came back as %q: %v", path, back, err)
		}
	})
}
