package transfer

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"codehands/policy/fault"
)

func discard() Ticket {
	return Ticket{Upload: func(_ context.Context, body io.Reader) (string, error) {
		_, err := io.Copy(io.Discard, body)
		return "saved", err
	}}
}

func put(t *testing.T, desk *Desk, path, contentType string, body io.Reader) int {
	t.Helper()
	request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodPut, path, body), httptest.NewRecorder()
	request.Header.Set("Content-Type", contentType)
	desk.ServeHTTP(reply, request)
	return reply.Code
}

func TestTicketsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var desk Desk
		var paths []string
		for range maxTickets {
			path, _, err := desk.Issue(discard())
			if paths = append(paths, path); err != nil {
				t.Fatal(err)
			}
		}
		if _, _, err := desk.Issue(discard()); !fault.Is(err, fault.LimitReached) {
			t.Errorf("one ticket too many: %v", err)
		}
		time.Sleep(lifetime)
		if status := put(t, &desk, paths[0], "", nil); status != http.StatusOK {
			t.Errorf("just in time: %d", status)
		}
		time.Sleep(time.Second)
		if status := put(t, &desk, paths[1], "", nil); status != http.StatusNotFound {
			t.Errorf("expired: %d", status)
		}
		for range 2 {
			if _, _, err := desk.Issue(discard()); err != nil {
				t.Errorf("expired tickets still count: %v", err)
			}
		}
	})
}

type endless struct{}

func (endless) Read(into []byte) (int, error) { return len(into), nil }

func TestBadUploads(t *testing.T) {
	var desk Desk
	path, _, _ := desk.Issue(discard())
	if status := put(t, &desk, path, "multipart/form-data; boundary=x", nil); status != http.StatusUnsupportedMediaType {
		t.Errorf("a form: %d", status)
	}
	if status := put(t, &desk, path, "", io.LimitReader(endless{}, MaxBytes+1)); status != http.StatusRequestEntityTooLarge {
		t.Errorf("one byte too many, with no length given: %d", status)
	}
}

// overPipe is a reply whose connection has deadlines.
type overPipe struct {
	net.Conn
	*httptest.ResponseRecorder
}

func (p overPipe) Write(block []byte) (int, error) { return p.ResponseRecorder.Write(block) }

func TestAnUploadEndsOnceItStalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var desk Desk
		path, _, _ := desk.Issue(discard())
		sender, conn := net.Pipe()
		go func() {
			time.Sleep(stallTimeout - time.Second)
			_, _ = sender.Write([]byte("slow, but moving"))
		}()
		reply, began := overPipe{conn, httptest.NewRecorder()}, time.Now()
		desk.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPut, path, conn))
		if held := time.Since(began); reply.Code == http.StatusOK || held != 2*stallTimeout-time.Second {
			t.Errorf("status %d after %v", reply.Code, held)
		}
	})
}
