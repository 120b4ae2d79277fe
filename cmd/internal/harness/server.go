package harness

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"time"

	"codehands/router/control"
)

// Server is a running `codehands start`.
type Server struct {
	command *exec.Cmd
	output  transcript
	exited  chan struct{}
}

// PID returns the id of the process.
func (s *Server) PID() int { return s.command.Process.Pid }

// Output returns what it has printed so far, on stdout and stderr.
func (s *Server) Output() string { return s.output.String() }

// Exited reports whether the process has ended.
func (s *Server) Exited() bool {
	select {
	case <-s.exited:
		return true
	default:
		return false
	}
}

// URL returns the address of a path on the site's port, such as "/mcp".
func (s *Site) URL(path string) string { return fmt.Sprintf("http://127.0.0.1:%d%s", s.Port, path) }

// Start runs `codehands start args…` and waits until it has printed its URL.
func (s *Site) Start(args ...string) *Server {
	s.t.Helper()
	server := &Server{command: s.Command(append([]string{"start"}, args...)...), exited: make(chan struct{})}
	server.command.Stdout, server.command.Stderr = &server.output, &server.output
	server.command.WaitDelay = time.Second
	s.check(server.command.Start())
	go func() {
		_ = server.command.Wait()
		close(server.exited)
	}()
	s.server = server
	Eventually(s.t, "codehands start serves", func() bool {
		if server.Exited() {
			s.t.Fatalf("codehands start ended:\n%s", server.Output())
		}
		return strings.Contains(server.Output(), "/mcp")
	})
	return server
}

// Stop ends the core in good order, whoever started it.
func (s *Site) Stop() {
	s.t.Helper()
	if _, err := control.Dial(context.Background(), s.State); err == nil {
		s.Run("stop")
	}
	if s.server == nil {
		return
	}
	select {
	case <-s.server.exited:
	case <-time.After(10 * time.Second):
	}
	if s.t.Failed() {
		const shown = 8000
		output := s.server.Output()
		s.t.Logf("the end of what codehands start printed:\n%s", output[max(0, len(output)-shown):])
	}
	s.Kill()
}

// Kill ends `codehands start` with SIGKILL.
func (s *Site) Kill() {
	_ = s.server.command.Process.Kill()
	<-s.server.exited
	s.server = nil
}

// Restart stops the core and starts another.
func (s *Site) Restart(args ...string) *Server {
	s.t.Helper()
	s.Stop()
	return s.Start(args...)
}

// transcript is a buffer that can be read while a process writes to it.
type transcript struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (t *transcript) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(text)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}
