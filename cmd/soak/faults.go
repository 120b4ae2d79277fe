package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"
)

const faultEvery = 700 * time.Millisecond

func (s *soak) injectFaults(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(faultEvery):
		}
		turn := s.rewrites.Add(1)
		// The order changes too, which moves the default workspace.
		first := turn % workspaceCount
		s.site.Configure(args{"workspaces": slices.Concat(s.workspaces[first:], s.workspaces[:first]), "env": args{"TURN": fmt.Sprint(turn)}})
		if turn%2 == 0 {
			s.killExecutor(int(turn / 2))
		}
	}
}

// killExecutor kills the shared server one time in four, the file executor as often, and else a sandboxed one.
func (s *soak) killExecutor(turn int) {
	servers := s.server.Executors()
	if len(servers) == 0 {
		return
	}
	victim := servers[0]
	if turn%4 == 2 {
		victim = cmp.Or(s.server.FileExecutor(), victim)
	} else if turn%4 != 0 {
		victim = servers[len(servers)-1-turn%len(servers)]
	}
	if process, err := os.FindProcess(victim); err == nil && process.Kill() == nil {
		s.kills.Add(1)
	}
}
