package gate

import (
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"codehands/execclient"
	"codehands/policy/fault"
	"codehands/router/internal/inside"
	"codehands/router/internal/machine"
)

const relayTimeout = 30 * time.Second

// relay returns the link to the helper beside the lease's processes, which is
// started on first use and again if a command has ended it.
func (w *Workspace) relay(ctx context.Context, l *lease) (*inside.Link, error) {
	relays := &w.call.gate.commands.relays
	start := func(ctx context.Context) (*inside.Link, error) { return w.startRelay(ctx, l) }
	lazy, known := relays.LoadOrStore(l.Conn, machine.NewLazy(w.call.gate.life, start, (*inside.Link).Ended))
	if !known {
		go func() {
			<-l.Done()
			relays.Delete(l.Conn)
		}()
	}
	return lazy.(*machine.Lazy[*inside.Link]).Get(ctx)
}

func (w *Workspace) startRelay(ctx context.Context, l *lease) (*inside.Link, error) {
	ctx, cancel := context.WithTimeout(ctx, relayTimeout)
	defer cancel()
	if l.login.Helper == "" || w.needsLeave(l) && w.plantedPaths(ctx, l)(l.login.Helper) {
		return nil, fault.New(fault.Unsupported, "relaying ports needs codehands on the PATH of that machine, outside any workspace; ask the owner to install it there and restart CodeHands")
	}
	command := l.ownCommand("/", l.login.Helper, inside.Command, inside.RelayCommand)
	command.Stdin = true
	for _, port := range l.hostPorts() {
		command.Argv = append(command.Argv, strconv.Itoa(port))
	}
	printed, output := io.Pipe()
	var lastWords []byte
	started := sync.OnceValues(func() (*execclient.Process, error) {
		return l.Start(ctx, command, func(stream execclient.Stream, chunk []byte) {
			if stream == execclient.Stderr {
				lastWords = chunk
			} else {
				_, _ = output.Write(chunk) // it fails once the link has ended
			}
		})
	})
	// The link reads first: output can come before the reply to the start, and would hold that up for good.
	link := inside.NewLink(relayInput(started), w.hostDialer(l))
	go func() {
		_ = printed.CloseWithError(link.Run(printed))
		if process, err := started(); err == nil {
			terminate(process)
		}
	}()
	process, err := started()
	if err != nil {
		_ = output.Close()
		return nil, err
	}
	go func() {
		<-process.Closed()
		_ = output.Close()
	}()
	select {
	case <-link.Ready():
		return link, nil
	case <-process.Closed():
		return nil, fault.New(fault.Failed, "the port relay did not start (%s); end whatever holds that port in the sandbox", strings.TrimSpace(string(lastWords)))
	case <-ctx.Done():
		terminate(process)
		return nil, fault.New(fault.Timeout, "the port relay did not start in time; call again")
	}
}

// hostDialer is the only way from a sandbox to its machine's localhost. The
// helper is no more trusted than the commands beside it, so the port is checked here.
func (w *Workspace) hostDialer(l *lease) inside.Dialer {
	return func(ctx context.Context, port int) (inside.Conn, error) {
		if !slices.Contains(l.hostPorts(), port) || l.granted.Err() != nil {
			return nil, inside.ErrRefused
		}
		outside, err := w.unconfined(ctx)
		if err != nil {
			return nil, err
		}
		return w.dialer(outside)(ctx, port)
	}
}

// relayInput waits for the helper's process.
type relayInput func() (*execclient.Process, error)

func (started relayInput) Write(frame []byte) (int, error) {
	process, err := started()
	if err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(context.Background(), relayTimeout)
	defer cancel()
	if err = process.Write(ctx, frame); fault.Is(err, fault.Timeout) { // half a frame may have gone out
		terminate(process)
	}
	return len(frame), err
}
