// Soak has many clients make checked calls on loopback while executors are
// killed, the config is rewritten and connections drop. It fails on a wrong
// result, a lost or stray write, or resources that keep growing. It needs Linux.
package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"codehands/cmd/internal/harness"
)

const (
	clientCount    = 64
	workspaceCount = 8
	longestRun     = 30 * time.Minute
)

type args = harness.Args

// soak is one run.
type soak struct {
	harness.T
	site       *harness.Site
	server     *harness.Server
	workspaces []string

	calls, cutShort, dropped, kills, rewrites atomic.Int64
}

func main() {
	calls := flag.Int64("calls", 100_000, "how many calls to make")
	seed := flag.Uint64("seed", 1, "seed of the clients' choices")
	flag.Parse()
	harness.Main(func(t harness.T) {
		s := start(t)
		clients := make([]*client, clientCount)
		for i := range clients {
			clients[i] = s.newClient(i, rand.New(rand.NewPCG(*seed, uint64(i)))) //nolint:gosec // choices, not secrets
		}
		ctx, cancel := context.WithTimeout(context.Background(), longestRun)
		defer cancel()
		var samples []usage
		for part := range int64(parts) {
			s.run(ctx, clients, *calls*(part+1)/parts)
			samples = append(samples, s.measure(clients))
			fmt.Printf("%7d calls: %s\n", s.calls.Load(), samples[part])
		}
		for _, c := range clients {
			c.checkDisk()
		}
		s.checkForStrays()
		s.checkFlat(samples)
		fmt.Printf("passed: %d executors killed, %d calls cut short by that, %d connections dropped, %d config rewrites\n",
			s.kills.Load(), s.cutShort.Load(), s.dropped.Load(), s.rewrites.Load())
	})
}

func start(t harness.T) *soak {
	s := &soak{T: t, site: harness.New(t)}
	for i := range workspaceCount {
		s.workspaces = append(s.workspaces, filepath.Join(s.site.Home, fmt.Sprint("project", i)))
		s.site.Write(filepath.Join(s.workspaces[i], "README"), "")
	}
	s.site.Configure(args{"workspaces": s.workspaces, "rateLimit": 0})
	s.server = s.site.Start()
	return s
}

// run keeps every client busy, under faults, until that many calls have been made.
func (s *soak) run(ctx context.Context, clients []*client, until int64) {
	faults, stopFaults := context.WithCancel(ctx)
	var working, injecting sync.WaitGroup
	injecting.Go(func() { s.injectFaults(faults) })
	for _, c := range clients {
		working.Go(func() {
			for s.calls.Load() < until && ctx.Err() == nil && !s.Failed() {
				c.step()
			}
		})
	}
	working.Wait()
	stopFaults()
	injecting.Wait()
	if s.Failed() || ctx.Err() != nil {
		s.Fatalf("stopped after %d calls", s.calls.Load())
	}
}
