package main

import (
	"fmt"
	"os"
	"strings"
	"time"
)

func memory(b *bench) {
	if !b.wants("RSS") {
		return
	}
	idle := b.stage(0)
	idle.server = idle.Start()
	time.Sleep(3 * time.Second) // for the self-test and the look-ups
	b.row("RSS idle", b.atMost(idle.megabytes("VmRSS"), 30, " MB"))

	s := b.stage(1)
	s.start()
	b.row("RSS with the tree checkpointed", b.atMost(s.megabytes("VmRSS"), 0, " MB"))
	s.readRate(16, b.each)
	b.row("RSS after 16 clients", b.atMost(s.megabytes("VmRSS"), 50, " MB"))
	began := time.Now()
	s.http.Must("process_run", args{"command": "head -c 600000000 /dev/zero | tr '\\0' x"})
	b.row("peak RSS, 600 MB of output", b.atMost(s.megabytes("VmHWM"), 50, " MB"), "", fmt.Sprintf("%.0f MB/s", 600/time.Since(began).Seconds()))
}

// megabytes reads one of the router's memory figures from Linux.
func (s *stage) megabytes(figure string) float64 {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.server.PID()))
	s.check(err)
	_, line, _ := strings.Cut(string(status), figure+":")
	var kilobytes float64
	_, err = fmt.Sscan(line, &kilobytes)
	s.check(err)
	return kilobytes / 1024
}
