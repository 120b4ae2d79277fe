package execclient

import (
	"encoding/json/v2"
	"os"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"codehands/policy"
	"codehands/policy/fault"
)

func TestWindowsErrorsGetTheirCauseInAnyLanguage(t *testing.T) {
	for _, test := range []struct {
		code    int64
		message string
		want    fault.Code
	}{
		{codeInvalid, "Zugriff verweigert (os error 5)", fault.PermissionDenied},
		{-32603, "Input/output error (os error 5)", fault.Failed},
		{-32603, "Das Verzeichnis ist nicht leer. (os error 145)", NotEmpty},
		{-32603, "Le fichier existe. (os error 80)", fault.AlreadyExists},
		{-32603, "program not found", fault.NotFound},
	} {
		wantCode(t, explain(&serverError{&jsonrpc2.Error{Code: test.code, Message: test.message}}, "C:/app"), test.want)
	}
}

func TestWindowsPathsSurviveAsURIs(t *testing.T) {
	for path, want := range map[fileURI]string{"C:/": "file:///C:/", "C:/My App": "file:///C:/My%20App", "//nas/code/app": "file://nas/code/app"} {
		var back fileURI
		uri := must(path.MarshalText())
		if check(back.UnmarshalText(uri)); string(uri) != want || back != path {
			t.Errorf("%s went as %s and came back as %s", path, uri, back)
		}
	}
}

// The server reads the same request on every system, so Linux's can check the one for macOS.
func TestTheServerAcceptsTheRequestForMacOS(t *testing.T) {
	conn, temp := startServer(t), tempDir(t)
	spec := SandboxSpec{Profile: policy.Profile{Temp: temp, Mounts: []policy.Mount{{Path: conn.Info.CodexRoot}, {Path: temp, Access: policy.Writable}}}}
	confined := confine(spec.Profile.SeatbeltMounts(), spec, Info{System: policy.MacOS, CodexRoot: conn.Info.CodexRoot})
	if sent := string(must(json.Marshal(confined))); !strings.Contains(sent, `"dangerouslyAllowAllUnixSockets":false,"unixSockets":{"`+temp+`":"allow"}`) {
		t.Errorf("sent %s", sent)
	}
	ignore := func(Stream, []byte) {}
	<-must(conn.start(t.Context(), SystemCommand("true"), confined, ignore)).Closed()
	confined.Proxy.Proxy.Sockets[temp] = "perhaps"
	if _, err := conn.start(t.Context(), SystemCommand("true"), confined, ignore); err == nil {
		t.Error("the server does not read the list of sockets")
	}
}

// Without a sandbox Linux has no pid namespace either, which is what macOS is like.
func TestAServerThatOutlivesItsGroupEndsItsJobs(t *testing.T) {
	for name, end := range map[string]func(shared, inner *Conn){
		"closed":             func(_, inner *Conn) { inner.Close() },
		"the router is gone": func(shared, _ *Conn) { shared.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			shared, fifo := startServer(t), tempDir(t)+"/fifo"
			check(must(shared.Run(t.Context(), SystemCommand("mkfifo", fifo))).Err())
			command := Command{Argv: outliveGroup, Dir: "/", Env: policy.Env{"CODEX_HOME": "/none"}}
			inner := must(shared.nest(t.Context(), command, confinement{}))
			must(inner.Start(t.Context(), shell(`(sleep 20; echo survived) > "$1" & wait`, fifo), func(Stream, []byte) {}))
			held := must(os.Open(fifo))
			defer held.Close()
			end(shared, inner)
			if n, _ := held.Read(make([]byte, 1)); n > 0 {
				t.Error("a job's child outlived its server")
			}
		})
	}
}
