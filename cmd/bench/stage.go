package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"codehands/cmd/internal/harness"
	"codehands/execclient"
)

type args = harness.Args

// page is 4 KB of source code.
var page = strings.Repeat("\tif err := step(\"name\", value); err != nil { // see the note below\n", 64)[:4096]

// stage is a running CodeHands on committed copies of Go's source tree, and
// its peers on the same folder. Nothing is made until a job needs it.
type stage struct {
	*harness.Site
	t           harness.T
	server      *harness.Server
	http, stdio *harness.Client

	start            func()
	files, commander func() *harness.Client
	floor            func() *harness.Client
	executor         func() *execclient.Conn
	stops            []func()
}

func (b *bench) stage(trees int) *stage {
	s := &stage{Site: harness.New(b.t), t: b.t}
	b.stages = append(b.stages, s)
	s.Configure(args{"rateLimit": 0})
	s.start = func() {
		if s.server != nil {
			return
		}
		s.plant(trees)
		s.server = s.Start()
		s.http, s.stdio = s.TimingHTTP(), s.Stdio()
		s.stops = append(s.stops, s.stdio.Close)
		s.http.Must("process_run", args{"command": "true"}) // waits for the first checkpoint
	}
	s.files = once(func() *harness.Client { return warmNode(s.peer(s.fileServer()), s.readPageOnFileServer()) })
	s.commander = once(func() *harness.Client { return s.peer(s.desktopCommander()) })
	s.floor = once(s.floorClient)
	s.executor = once(s.bareExecutor)
	return s
}

// warmNode calls until Node has compiled a server's hot code. It does that by count, so
// a warm-up by time would leave the slower of two contenders with the colder server.
func warmNode(client *harness.Client, call func(*harness.Client)) *harness.Client {
	for range 5000 {
		call(client)
	}
	return client
}

// once is sync.OnceValue for one goroutine, and lets Fatalf end that goroutine.
func once[T any](create func() *T) func() *T {
	var made *T
	return func() *T {
		if made == nil {
			made = create()
		}
		return made
	}
}

// tearDown keeps one section's servers from competing with the next one's.
func (b *bench) tearDown() {
	for _, s := range b.stages {
		for _, stop := range s.stops {
			stop()
		}
		s.Stop()
	}
	b.stages = nil
}

func (s *stage) plant(trees int) {
	for i := range trees {
		s.Shell(fmt.Sprintf(`cp -RL "$(go env GOROOT)/src/." %[1]s; chmod -R u+w %[1]s`, treeFolder(i, trees)))
	}
	s.Write("bench/page.txt", page)
	s.Write(".env", "API_TOKEN=k7Qm2xVb9LpT4wZr8NcY\nPORT=3000\n") // so that masking has work to do
	s.Shell("git config --global gc.autoDetach false")             // or git packs the first commit on one core during the first timings
	s.InitGit()
	s.Shell("sleep 1; git status --short; sync") // settles the index, which distrusts files as new as itself
}

func treeFolder(index, trees int) string {
	if trees == 1 {
		return "."
	}
	return "tree" + strconv.Itoa(index)
}

func (s *stage) peer(command *exec.Cmd) *harness.Client {
	client := harness.NewStdioClient(s.t, command)
	s.stops = append(s.stops, client.Close)
	return client
}

func (s *stage) command(argv ...string) *exec.Cmd {
	command := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	command.Dir, command.Env = s.Workspace, s.Env
	return command
}

func (s *stage) fileServer() *exec.Cmd {
	return s.command("node", filepath.Join(harness.Root(s.t), ".ci/node/node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), s.Workspace)
}

// desktopCommander runs with its telemetry off, in a network namespace with no way out.
func (s *stage) desktopCommander() *exec.Cmd {
	script := filepath.Join(harness.Root(s.t), ".ci/bench/node_modules/@wonderwhy-er/desktop-commander/dist/index.js")
	node, err := exec.LookPath("node")
	s.check(err)
	path := filepath.Dir(harness.Codex(s.t).Ripgrep) + ":" + os.Getenv("PATH")
	return s.command("unshare", "--map-root-user", "--net", "env", "DESKTOP_COMMANDER_DISABLE_TELEMETRY=1", "PATH="+path, node, script, "--no-onboarding")
}

func (s *stage) bareExecutor() *execclient.Conn {
	conn, err := execclient.Local(harness.Codex(s.t).Binary, filepath.Join(s.Home, "bare")).Start(context.Background())
	s.check(err)
	s.stops = append(s.stops, conn.Close)
	return conn
}

func (s *stage) check(err error) {
	if err != nil {
		s.t.Fatalf("%v", err)
	}
}

// call is a tool call that must succeed and whose answer must hold want.
func (s *stage) call(tool string, arguments args, want string) func(*harness.Client) {
	return func(client *harness.Client) {
		if result := client.Call(tool, arguments); result.IsError || !strings.Contains(result.Text, want) || strings.Contains(result.Text, `"success":false`) {
			s.t.Fatalf("%s: wanted %q in %.500s", tool, want, result.Text)
		}
	}
}

func (s *stage) onFileServer(work func(*harness.Client)) peer {
	return peer{"FS", func() { work(s.files()) }}
}

func (s *stage) onCommander(work func(*harness.Client)) peer {
	return peer{"DC", func() { work(s.commander()) }}
}

// bare runs a program directly and reads all that it prints.
func (s *stage) bare(name string, argv ...string) peer {
	return peer{name, func() {
		_, err := s.command(argv...).Output()
		s.check(err)
	}}
}

// onExecutor runs a script on exec-server alone, with no sandbox and the owner's environment.
func (s *stage) onExecutor(script string) peer {
	return peer{"exec-server", func() {
		conn := s.executor()
		output, err := conn.Run(context.Background(), execclient.Command{Argv: []string{conn.Info.Shell, "-c", script}, Dir: s.Workspace, InheritEnv: true})
		s.check(err)
		s.check(output.Err())
	}}
}
