package inside

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"strconv"
	"sync"
	"time"
)

// Relay is the helper's end of a Link. It lets the router reach any loopback
// port here, and carries connections to the given ports out to the router.
func Relay(ctx context.Context, in io.Reader, out io.Writer, ports []int) error {
	link := NewLink(out, DialLoopback)
	link.lastID = 1
	for _, port := range ports {
		stop, err := Forward(ctx, port, link.Dial)
		if err != nil {
			return err
		}
		defer stop()
	}
	if err := link.send(kindReady, 0, nil); err != nil {
		return err
	}
	if err := link.Run(bufio.NewReader(in)); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// DialLoopback connects to a port on this side's loopback, which a server may
// have opened for IPv4 or for IPv6 alone.
func DialLoopback(ctx context.Context, port int) (Conn, error) {
	dialer := net.Dialer{Timeout: 5 * time.Second}
	for _, host := range []string{"127.0.0.1", "::1"} {
		if conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port))); err == nil {
			return conn.(*net.TCPConn), nil
		}
	}
	return nil, ErrRefused
}

// Forward listens on a port of 127.0.0.1 until stop is called, and joins each
// connection to the same port through dial.
func Forward(ctx context.Context, port int, dial Dialer) (stop func(), err error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		for {
			near, err := listener.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err != nil {
				time.Sleep(50 * time.Millisecond) // out of descriptors, for now
				continue
			}
			go forward(ctx, near.(*net.TCPConn), port, dial)
		}
	}()
	return func() {
		_ = listener.Close()
		cancel()
	}, nil
}

func forward(ctx context.Context, near Conn, port int, dial Dialer) {
	defer near.Close()
	if far, err := dial(ctx, port); err == nil {
		defer context.AfterFunc(ctx, func() { _, _ = near.Close(), far.Close() })()
		join(near, far)
	}
}

// join copies both ways until both directions have ended, then closes both connections.
func join(a, b Conn) {
	var copying sync.WaitGroup
	for _, pair := range [][2]Conn{{a, b}, {b, a}} {
		copying.Go(func() {
			to, from := pair[0], pair[1]
			source := &failureNoted{Reader: from}
			_, err := io.Copy(struct{ io.Writer }{to}, source)
			switch {
			case source.failed:
				_ = to.Close() // which ends the other direction too
			case err == nil:
				_ = to.CloseWrite()
			}
			// After a failed write, what the peer sent before it left is still to be delivered.
		})
	}
	copying.Wait()
	_, _ = a.Close(), b.Close()
}

// failureNoted tells a copy's failure to read from its failure to write.
type failureNoted struct {
	io.Reader
	failed bool
}

func (r *failureNoted) Read(buffer []byte) (int, error) {
	length, err := r.Reader.Read(buffer)
	r.failed = err != nil && !errors.Is(err, io.EOF)
	return length, err
}
