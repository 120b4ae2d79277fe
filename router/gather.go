package router

import (
	"bytes"
	"net"
	"net/http"
)

// maxGathered bounds the copy that saves a second write.
const maxGathered = 64 << 10

// gatheringListener accepts connections that can send a whole reply at once.
// net/http sends one of over 4 KB in two writes, each of which wakes the client.
type gatheringListener struct{ net.Listener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &gatheringConn{TCPConn: tcp}, nil
	}
	return conn, err
}

type gatheringConn struct {
	*net.TCPConn
	gathered *bytes.Buffer // nil except during writeWhole
}

func (c *gatheringConn) Write(part []byte) (int, error) {
	if c.gathered != nil {
		return c.gathered.Write(part)
	}
	return c.TCPConn.Write(part)
}

// writeWhole sends a successful reply with its headers, in one write if it can.
func writeWhole(w http.ResponseWriter, r *http.Request, body []byte) {
	conn, gathers := r.Context().Value(connKey{}).(*gatheringConn)
	if !gathers || len(body) > maxGathered {
		writeJSON(w, http.StatusOK, body)
		return
	}
	whole := lineBuffers.Get().(*bytes.Buffer)
	defer lineBuffers.Put(whole)
	whole.Reset()
	conn.gathered = whole
	writeJSON(w, http.StatusOK, body)
	_ = http.NewResponseController(w).Flush() // into memory
	conn.gathered = nil
	if _, err := whole.WriteTo(conn); err != nil {
		_ = conn.Close() // or net/http would take it for sound
	}
}
