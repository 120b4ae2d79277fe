package inside

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"sync"
	"testing"
)

// serve runs handle for each connection to a new loopback port.
func serve(t *testing.T, handle func(net.Conn)) int {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return listener.Addr().(*net.TCPAddr).Port
}

func refuse(context.Context, int) (Conn, error) { return nil, ErrRefused }

func linked(t *testing.T) *Link {
	t.Helper()
	helperIn, routerOut := io.Pipe()
	routerIn, helperOut := io.Pipe()
	link := NewLink(routerOut, refuse)
	go func() { _ = helperOut.CloseWithError(Relay(t.Context(), helperIn, helperOut, nil)) }()
	go func() { _ = link.Run(routerIn) }()
	t.Cleanup(func() { _ = routerOut.Close() })
	<-link.Ready()
	return link
}

func TestConnectionsArriveWholeBesideAStalledOne(t *testing.T) {
	link := linked(t)
	stalled, err := link.Dial(t.Context(), serve(t, func(conn net.Conn) { _, _ = io.Copy(conn, rand.Reader) }))
	if err != nil {
		t.Fatal(err)
	}
	defer stalled.Close()
	echo := serve(t, func(conn net.Conn) { _, _ = io.Copy(conn, conn) })
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			conn, err := link.Dial(t.Context(), echo)
			if err != nil {
				t.Error(err)
				return
			}
			defer conn.Close()
			sent := bytes.Repeat([]byte(rand.Text()), 80_000)
			go func() {
				_, _ = conn.Write(sent)
				_ = conn.CloseWrite()
			}()
			if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
				t.Errorf("got %d of %d bytes: %v", len(got), len(sent), err)
			}
		})
	}
	clients.Wait()
}

func TestClosedPortAndTooManyConnections(t *testing.T) {
	link := linked(t)
	if _, err := link.Dial(t.Context(), 0); !errors.Is(err, ErrRefused) {
		t.Errorf("a closed port gave %v", err)
	}
	port := serve(t, func(conn net.Conn) { _, _ = io.Copy(io.Discard, conn) })
	for i := range maxStreams + 1 {
		if _, err := link.Dial(t.Context(), port); (err != nil) != (i == maxStreams) {
			t.Fatalf("connection %d: %v", i+1, err)
		}
	}
}

func frame(kind kind, id uint32, payload ...byte) []byte {
	head, _ := binary.Append(nil, binary.BigEndian, header{kind, id, uint16(len(payload))})
	return append(head, payload...)
}

func TestPeerThatIgnoresTheWindowIsCutOff(t *testing.T) {
	link := NewLink(io.Discard, func(context.Context, int) (Conn, error) {
		<-t.Context().Done()
		return nil, ErrRefused
	})
	flood := append(frame(kindOpen, 1, 0, 80), bytes.Repeat(frame(kindData, 1, 'x'), window+2)...)
	if err := link.Run(bytes.NewReader(flood)); errors.Is(err, io.EOF) {
		t.Error("the flood was accepted")
	}
}

func FuzzLink(f *testing.F) {
	f.Add(bytes.Join([][]byte{frame(kindReady, 0), frame(kindOpen, 1, 0, 80), frame(kindData, 1, 'x'), frame(kindCredit, 1), frame(kindClose, 1)}, nil))
	f.Fuzz(func(t *testing.T, frames []byte) {
		if NewLink(io.Discard, refuse).Run(bytes.NewReader(frames)) == nil {
			t.Error("Run returned without a reason")
		}
	})
}

func TestInputEndsAtTheClose(t *testing.T) {
	from, to := io.Pipe()
	go unframe(to, bytes.NewReader(bytes.Join([][]byte{Input([]byte("a\x00"), false), Input(nil, false), Input([]byte("b"), true), Input([]byte("late"), false)}, nil)))
	if got, _ := io.ReadAll(from); string(got) != "a\x00b" {
		t.Errorf("got %q", got)
	}
}
