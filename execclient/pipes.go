package execclient

import (
	"errors"
	"fmt"
	"os"
	"time"
)

// pipes are the standard input and output of a server, as one stream.
type pipes struct {
	input, output *os.File // our ends
	stdin, stdout *os.File // the server's
}

func openPipes() (*pipes, error) {
	p := &pipes{}
	var inputErr, outputErr error
	p.stdin, p.input, inputErr = os.Pipe()
	p.output, p.stdout, outputErr = os.Pipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		p.closeAll()
		return nil, err
	}
	return p, nil
}

func (p *pipes) Read(into []byte) (int, error) { return p.output.Read(into) }

func (p *pipes) Write(line []byte) (int, error) {
	_ = p.input.SetWriteDeadline(time.Now().Add(stallTimeout)) // Windows pipes have no deadlines
	return p.input.Write(line)
}

// handOver leaves the server's ends to the server, so that reading stops when it has gone.
func (p *pipes) handOver() {
	if p != nil {
		_, _ = p.stdin.Close(), p.stdout.Close()
	}
}

func (p *pipes) closeAll() {
	p.handOver()
	_, _ = p.input.Close(), p.output.Close()
}

// redirection is shell code by which another process on this Linux machine takes the server's ends.
// After a failed start their numbers may belong to other files, so it empties nothing and checks what it got.
func (p *pipes) redirection() string {
	end := func(file *os.File) (path, identity string) {
		path = fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), file.Fd())
		identity, _ = os.Readlink(path) // without it the check fails
		return path, identity
	}
	stdin, reads := end(p.stdin)
	stdout, writes := end(p.stdout)
	return fmt.Sprintf("exec <%s >>%s\n[ \"$(readlink /proc/$$/fd/0)$(readlink /proc/$$/fd/1)\" = %s ] || exit 1\n", stdin, stdout, Quote(reads+writes))
}

// directPipe reaches a sandboxed server on this machine without the shared
// server's relay, which halves the cost of each call and of all output.
type directPipe struct {
	*pipes
	relay *processPipe // still carries its errors and its end
}

func (p directPipe) Close() error {
	p.closeAll()
	return p.relay.Close()
}
