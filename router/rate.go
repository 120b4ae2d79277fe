package router

import (
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"codehands/router/audit"
)

const (
	// requestsPerCall is how many other requests a credential may make for each
	// call that it may: a hosted connector shakes hands before every call.
	requestsPerCall = 4
	// loggedRefusals is how many of a credential's refused calls are logged a
	// minute. With no bound, a flood would rotate its earlier calls out of the log.
	loggedRefusals = 600
)

// checkRate counts a tool call, and logs it if it is refused.
func (c *Core) checkRate(from client, tool string, perMinute int) error {
	err := c.rates.take(from.Credential, perMinute)
	if err != nil && c.rates.take(from.Credential+" refused", loggedRefusals) == nil {
		_ = c.audit.Write(audit.Record{ // the next call that runs reports a log that cannot be written
			Time: time.Now(), Transport: from.Transport, Client: from.Client, Caller: from.ID(), Tool: tool, Code: "RATE_LIMITED",
		})
	}
	return err
}

// rateLimits holds a bucket per credential. Only the owner can add a credential, which bounds it.
type rateLimits struct {
	mu      sync.Mutex
	buckets map[string]*rate.Limiter
}

// tooFastError is the refusal of a request over its rate.
type tooFastError struct{ seconds int }

func (e *tooFastError) Error() string {
	return fmt.Sprintf("too many calls, so this one was not run; try again in %d s, or have the owner raise rateLimit in the config", e.seconds)
}

// take counts one request. A whole minute's worth may come at once.
func (l *rateLimits) take(credential string, perMinute int) error {
	if perMinute <= 0 {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	bucket := l.buckets[credential]
	if bucket == nil || bucket.Burst() != perMinute {
		if l.buckets == nil {
			l.buckets = map[string]*rate.Limiter{}
		}
		bucket = rate.NewLimiter(rate.Limit(float64(perMinute)/time.Minute.Seconds()), perMinute)
		l.buckets[credential] = bucket
	}
	if bucket.Allow() {
		return nil
	}
	return &tooFastError{seconds: max(1, int(math.Ceil((1-bucket.Tokens())/float64(bucket.Limit()))))}
}
