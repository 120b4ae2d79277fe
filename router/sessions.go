package router

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxSessions = 128
	sessionIdle = 12 * time.Hour
)

// sessions serves the only HTTP clients that need one: those of the older
// protocols that can show a form, since their answer comes in a separate request.
// A client whose session is gone loses nothing but the forms.
type sessions struct {
	handler http.Handler

	mu   sync.Mutex
	open []*session // least recently used first
}

type session struct {
	*mcp.ServerSession
	client client
	used   time.Time
}

func newSessions(server *mcp.Server) *sessions {
	s := &sessions{handler: newSDKHandler(server, false)}
	server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			if opened, ok := request.GetSession().(*mcp.ServerSession); ok && err == nil && method == methodInitialize {
				s.add(&session{opened, clientOf(ctx, request), time.Now()})
			}
			return result, err
		}
	})
	return s
}

func (s *sessions) add(opened *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, opened)
	s.expire()
}

// find returns the client of a live session that belongs to the credential.
func (s *sessions) find(id, credential string) (client, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.expire()
	i := s.index(id, credential)
	if i < 0 {
		return client{}, false
	}
	found := s.open[i]
	found.used = time.Now()
	s.open = append(slices.Delete(s.open, i, i+1), found)
	return found.client, true
}

func (s *sessions) end(id, credential string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := s.index(id, credential); i >= 0 {
		s.close(i)
	}
}

func (s *sessions) index(id, credential string) int {
	return slices.IndexFunc(s.open, func(open *session) bool { return open.ID() == id && open.client.Credential == credential })
}

func (s *sessions) expire() {
	for len(s.open) > maxSessions || len(s.open) > 0 && time.Since(s.open[0].used) > sessionIdle {
		s.close(0)
	}
}

func (s *sessions) close(i int) {
	go s.open[i].Close() // it waits for an open form
	s.open = slices.Delete(s.open, i, i+1)
}
