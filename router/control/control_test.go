package control

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"codehands/policy/fault"
	"codehands/router/state"
)

func serve(t *testing.T, dir state.Dir, mux *http.ServeMux) *Client {
	t.Helper()
	listener, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = http.Serve(listener, mux) }()
	t.Cleanup(func() { _ = listener.Release() })
	client, err := Dial(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func TestOneCorePerStateFolder(t *testing.T) {
	dir := state.Dir(t.TempDir())
	if _, err := Dial(t.Context(), dir); !errors.Is(err, ErrNotRunning) {
		t.Fatalf("Dial with no core: %v", err)
	}
	first, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	_ = first.Close()
	if _, err := Listen(dir); !errors.Is(err, ErrRunning) {
		t.Fatalf("Listen while a core is still stopping: %v", err)
	}
	_ = first.Release()
	serve(t, dir, http.NewServeMux())
}

func TestStateFolderIsMadePrivateUnlessShared(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has no such modes")
	}
	for before, after := range map[os.FileMode]os.FileMode{0o755: 0o700, 0o777 | os.ModeSticky: 0o777} {
		dir := t.TempDir()
		if err := os.Chmod(dir, before); err != nil {
			t.Fatal(err)
		}
		err := makePrivate(dir)
		if info, _ := os.Stat(dir); info.Mode().Perm() != after || (err == nil) != (after == 0o700) {
			t.Errorf("%v became %v, with %v", before, info.Mode(), err)
		}
	}
}

func TestRouteCarriesValuesAndFaultsAtAnyPathLength(t *testing.T) {
	const double Route[int, int] = "/double"
	mux := http.NewServeMux()
	double.Handle(mux, func(_ context.Context, n int) (int, error) {
		if n < 0 {
			return 0, fault.New(fault.InvalidArgument, "negative")
		}
		return 2 * n, nil
	})
	for _, name := range []string{"short", strings.Repeat("long", 50)} {
		dir := state.Dir(filepath.Join(t.TempDir(), name))
		core := serve(t, dir, mux)
		if got, err := double.Call(t.Context(), core, 21); got != 42 || err != nil {
			t.Errorf("got %d, %v", got, err)
		}
		if _, err := double.Call(t.Context(), core, -1); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("got %v", err)
		}
		if _, err := Route[int, int]("/newer").Call(t.Context(), core, 1); err == nil || !strings.Contains(err.Error(), "another version") {
			t.Errorf("an unknown route gave %v", err)
		}
		if _, err := os.Stat(dir.Path(socketName)); err != nil {
			t.Errorf("the socket is not in the state folder: %v", err)
		}
	}
}

func TestStreamEndsWithItsErrorOrItsFollower(t *testing.T) {
	const count Stream[bool, int] = "/count"
	mux, left := http.NewServeMux(), make(chan struct{})
	count.Handle(mux, func(ctx context.Context, fail bool, send func(int)) error {
		send(0)
		send(1)
		if fail {
			return errors.New("broke")
		}
		<-ctx.Done()
		close(left)
		return nil
	})
	core := serve(t, state.Dir(t.TempDir()), mux)
	var got []int
	if err := count.Follow(t.Context(), core, true, func(n int) { got = append(got, n) }); err == nil || err.Error() != "broke" || !slices.Equal(got, []int{0, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	_ = count.Follow(ctx, core, false, func(int) { leave() })
	<-left
}

func TestPipeKeepsBytesSentRightAfterTheHeaders(t *testing.T) {
	const greet Pipe[string] = "/greet"
	mux := http.NewServeMux()
	greet.Handle(mux, func(_ context.Context, name string, accept func() (net.Conn, bool)) error {
		conn, _ := accept()
		_, _ = io.WriteString(conn, "hello "+name)
		return conn.Close()
	})
	conn, err := greet.Open(t.Context(), serve(t, state.Dir(t.TempDir()), mux), "owner")
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	if got, _ := io.ReadAll(conn); string(got) != "hello owner" {
		t.Errorf("got %q", got)
	}
}

func TestLinesGoOnAfterOneThatIsTooLong(t *testing.T) {
	const limit = 200 << 10
	fits, over := strings.Repeat("a", limit)+"\r\n", "<"+strings.Repeat("b", 10*limit)+">\n"
	lines := NewLines(strings.NewReader("\uFEFF\r\n"+fits+over+"\nlast"), limit)
	if line, err := lines.Next(); string(line) != fits || err != nil {
		t.Errorf("a line at the limit: %d bytes, %v", len(line), err)
	}
	ends, err := lines.Next()
	if !errors.Is(err, ErrTooLong) || len(ends) > 2*limit || ends[0] != '<' || !strings.HasSuffix(string(ends), ">\n") {
		t.Errorf("a line past the limit: %d bytes, %v", len(ends), err)
	}
	if line, err := lines.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("a line that was cut off: %q, %v", line, err)
	}
}
