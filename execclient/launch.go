package execclient

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// Launch says how to start a machine's shared server.
type Launch struct {
	Argv []string
	// CodexHome is set for a server on this machine.
	CodexHome string
	// OneCore keeps the server on one core. It hands each call from thread to thread
	// a dozen times, and waking another core each time costs more than a file call's work.
	// Its processes would inherit the limit, so it may run nothing longer than a readlink.
	OneCore bool
}

// Local starts the Codex at binary. Codex loads settings and variables from its
// home, so that is a folder under cache which no command can write.
func Local(binary, cache string) Launch {
	return Launch{Argv: append([]string{binary}, serverArgs...), CodexHome: filepath.Join(cache, "codex-home")}
}

// RemoteCache is CodeHands' folder on another machine, relative to the home there.
const RemoteCache = ".cache/codehands"

// remoteScript starts Codex, asking the login shell where it is if need be.
// Its folder goes on PATH because npm's launcher needs the node beside it.
const remoteScript = `codex=$1; shift
case $codex in "~/"*) codex=$HOME/${codex#??} ;; esac
codex=$(command -v "$codex" || "${SHELL:-sh}" -ilc 'command -v codex' </dev/null 2>/dev/null | tail -n 1)
[ -x "$codex" ] || { echo "Codex is not installed there; install it, or set the machine's codexBinary" >&2; exit 127; }
export CODEX_HOME="$HOME/` + RemoteCache + `/codex-home" PATH="$PATH:${codex%/*}"
mkdir -p "$CODEX_HOME" && chmod 700 "$CODEX_HOME/.." && cd && exec "$codex" "$@"`

// Prefixed starts Codex through a command that runs a program elsewhere with
// its stdio attached, such as "docker exec -i box". An empty binary means "codex".
func Prefixed(prefix []string, binary string) Launch {
	return Launch{Argv: slices.Concat(prefix, []string{"sh", "-c", remoteScript, "sh", cmp.Or(binary, "codex")}, serverArgs)}
}

// SSH starts Codex through the system's ssh. The owner's arguments come first,
// since ssh keeps the first value that it is given for an option.
func SSH(destination string, arguments []string, binary string) Launch {
	options := []string{"-T", "-o", "BatchMode=yes", "-o", "ConnectTimeout=10", "-o", "ServerAliveInterval=5", "-o", "ServerAliveCountMax=3"}
	return Launch{Argv: slices.Concat([]string{"ssh"}, arguments, options, []string{"--", destination, Quote(Prefixed(nil, binary).Argv...)})}
}

// Start starts the server and connects to it. The server ends, with its
// processes, when its input closes: so also when this process is killed.
func (l Launch) Start(ctx context.Context) (*Conn, error) {
	child := &childPipe{command: exec.Command(l.Argv[0], l.Argv[1:]...), gone: make(chan struct{})} //nolint:gosec,noctx // the owner's own command, which outlives ctx
	if l.CodexHome != "" {
		if err := os.MkdirAll(l.CodexHome, 0o700); err != nil {
			return nil, err
		}
		child.command.Env = append(os.Environ(), "CODEX_HOME="+l.CodexHome)
		child.command.Dir = l.CodexHome
	}
	if err := child.start(l.OneCore); err != nil {
		return nil, err
	}
	conn, err := connect(ctx, child, l.CodexHome)
	if err != nil {
		<-child.gone
		return nil, child.stderr.explain(err)
	}
	conn.gone, conn.local = child.gone, l.CodexHome != ""
	if conn.Info.CodexRoot == "" {
		conn.Close()
		return nil, errors.New("this Codex lacks the rg and sandbox helper that its npm package has; use that package")
	}
	if !conn.local {
		conn.codexHome = conn.Info.Home + "/" + RemoteCache + "/codex-home"
	}
	return conn, nil
}

// childPipe is the stream of a server that is a child process.
type childPipe struct {
	*pipes
	command *exec.Cmd
	stderr  lastWords
	gone    chan struct{}
}

func (p *childPipe) start(oneCore bool) (err error) {
	if p.pipes, err = openPipes(); err != nil {
		return err
	}
	defer p.handOver()
	p.command.Stdin, p.command.Stdout, p.command.Stderr = p.stdin, p.stdout, &p.stderr
	p.command.SysProcAttr, p.command.WaitDelay = ownProcessGroup(), time.Second
	start := (*exec.Cmd).Start
	if oneCore {
		start = StartOnOneCore
	}
	if err := start(p.command); err != nil {
		p.closeAll()
		return err
	}
	go func() {
		_ = p.command.Wait() // its last words say more than its exit code
		close(p.gone)
		_ = p.Close()
	}()
	return nil
}

// Close lets the server end its processes, and kills it if it will not.
func (p *childPipe) Close() error {
	err := p.input.Close()
	go func() {
		select {
		case <-p.gone:
		case <-time.After(2 * time.Second):
			_ = p.command.Process.Kill()
		}
		_ = p.output.Close()
	}()
	return err
}
