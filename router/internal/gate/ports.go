package gate

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/inside"
	"codehands/router/internal/jobs"
)

// PortTaken is the code of a port that cannot be published.
const PortTaken fault.Code = "PORT_TAKEN"

// daemonStartUp is how long a port is awaited after a success, which may have left a daemon.
const daemonStartUp = 5 * time.Second

// ownLoopback reports whether the lease's localhost is apart from its machine's.
func (l *lease) ownLoopback() bool {
	return l.sandbox != nil && l.Info.System == policy.Linux && l.sandbox.Profile.Network == policy.Proxied
}

// hostPorts are the machine's ports that appear on the lease's own loopback.
func (l *lease) hostPorts() []int {
	if !l.ownLoopback() {
		return nil
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.sandbox.settings.HostPorts, l.login.Registries.HostPorts))))
}

// bringInHostPorts only reports a failure, since most commands need none of them.
func (w *Workspace) bringInHostPorts(ctx context.Context, l *lease) {
	if len(l.hostPorts()) > 0 {
		if _, err := w.relay(ctx, l); err != nil {
			w.site.announce(fmt.Sprintf("The machine's ports %v cannot be reached from the sandbox: %v", l.hostPorts(), err))
		}
	}
}

// openPorts prepares the network for a process, and publishes ports for as long as it runs.
func (w *Workspace) openPorts(ctx context.Context, p *process, ports []int) error {
	w.bringInHostPorts(ctx, p.lease)
	if len(ports) == 0 || w.isHere(p.lease) {
		return nil
	}
	if _, err := w.relay(ctx, p.lease); err != nil {
		return err
	}
	for _, port := range slices.Compact(slices.Sorted(slices.Values(ports))) {
		if slices.Contains(p.lease.hostPorts(), port) {
			return fault.New(PortTaken, "port %d leads from the sandbox to the machine, so it cannot be published; choose another", port)
		}
		stop, err := inside.Forward(p.lease.granted, port, w.dialer(p.lease))
		if err != nil {
			return fault.New(PortTaken, "port %d cannot be published on 127.0.0.1 (%v); choose another, or end the job that has it", port, err)
		}
		p.atEnd(stop)
	}
	return nil
}

// isHere reports whether the lease's localhost is the router's own.
func (w *Workspace) isHere(l *lease) bool { return w.settings.Machine == "" && !l.ownLoopback() }

// dialer connects to the localhost of the lease's processes.
func (w *Workspace) dialer(l *lease) inside.Dialer {
	if w.isHere(l) {
		return inside.DialLoopback
	}
	return func(ctx context.Context, port int) (inside.Conn, error) {
		link, err := w.relay(ctx, l)
		if err != nil {
			return nil, err
		}
		return link.Dial(ctx, port)
	}
}

// PortWasInUse reports whether something listened on the awaited port before the job started.
func (j *Job) PortWasInUse() bool { return len(j.process.earlierListeners) > 0 }

// WaitForPort waits until something new listens on the command's AwaitedPort,
// or the job is over. It reports which.
func (j *Job) WaitForPort(ctx context.Context) bool {
	known := j.process.earlierListeners
	for pause := 10 * time.Millisecond; ctx.Err() == nil; pause = min(pause+pause/4, 200*time.Millisecond) {
		state := j.State()
		listeners := j.workspace.listeners(ctx, j.process.lease, j.process.awaitedPort)
		if slices.ContainsFunc(listeners, func(listener string) bool { return !slices.Contains(known, listener) }) {
			return true
		} else if state.Closed() && (state.Status() != jobs.Succeeded || time.Since(state.ClosedAt) > daemonStartUp) {
			return false
		}
		known = listeners
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	return false
}

// listeners names the sockets that listen on a port. Only Linux tells one from another.
func (w *Workspace) listeners(ctx context.Context, l *lease, port int) []string {
	if l.Info.System == policy.Linux {
		return l.kernelListeners(ctx, port)
	}
	if conn, err := w.dialer(l)(ctx, port); err == nil && conn.Close() == nil {
		return []string{"unknown"}
	}
	return nil
}

// kernelListeners asks Linux for their inodes, which costs the server no connection.
func (l *lease) kernelListeners(ctx context.Context, port int) (inodes []string) {
	const listening = "0A"
	sockets, _ := l.Run(ctx, l.ownCommand("/", "cat", "/proc/net/tcp", "/proc/net/tcp6"))
	for line := range bytes.Lines(sockets.Stdout) {
		if fields := strings.Fields(string(line)); len(fields) > 9 && fields[3] == listening && strings.HasSuffix(fields[1], fmt.Sprintf(":%04X", port)) {
			inodes = append(inodes, fields[9])
		}
	}
	return inodes
}
