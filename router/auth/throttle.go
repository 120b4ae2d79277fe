package auth

import (
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"time"
)

const maxThrottledSources = 4096

// throttle allows each source a burst of failures and then one an interval. An
// attempt is charged before it is tried, so parallel guesses gain nothing.
type throttle struct {
	burst    int
	interval time.Duration

	mu       sync.Mutex
	clearsAt map[netip.Prefix]time.Time // when the source has its whole burst again
}

func newThrottle(burst int, interval time.Duration) *throttle {
	return &throttle{burst: burst, interval: interval, clearsAt: map[netip.Prefix]time.Time{}}
}

// charge counts one attempt, or returns how long the source must wait for one.
func (t *throttle) charge(source netip.Prefix) (wait time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	debt := max(0, time.Until(t.clearsAt[source]))
	if wait = debt - time.Duration(t.burst-1)*t.interval; wait > 0 {
		return wait
	}
	if len(t.clearsAt) >= maxThrottledSources {
		clear(t.clearsAt)
	}
	t.clearsAt[source] = time.Now().Add(debt + t.interval)
	return 0
}

// refund takes back the charge for an attempt that was no failure.
func (t *throttle) refund(source netip.Prefix) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if clearsAt, charged := t.clearsAt[source]; charged {
		t.clearsAt[source] = clearsAt.Add(-t.interval)
	}
}

// sourceOf names the caller's network. Behind a local tunnel that is the address
// which the tunnel appended; it may be forged, so it only keeps strangers from
// using up each other's attempts and never grants anything.
func sourceOf(r *http.Request) netip.Prefix {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr)
	address := peer.Addr().Unmap()
	if address.IsLoopback() {
		hops := strings.Join(r.Header.Values("X-Forwarded-For"), ",")
		if last, err := netip.ParseAddr(strings.TrimSpace(hops[strings.LastIndexByte(hops, ',')+1:])); err == nil {
			address = last.Unmap()
		}
	}
	source, _ := address.Prefix(min(address.BitLen(), 64))
	return source
}
