package router

import (
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// requestsPerCall is how many other requests a credential may make for each
// call that it may: a hosted connector shakes hands before every call.
const requestsPerCall = 4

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
