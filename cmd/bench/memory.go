package main

import (
	"fmt"
	"time"
)

func memory(b *bench) {
	if !b.wants("RSS") {
		return
	}
	idle := b.stage(0)
	idle.server = idle.Start()
	time.Sleep(3 * time.Second) // for the self-test and the look-ups
	b.row("RSS idle", b.atMost(idle.server.Megabytes("VmRSS"), 30, " MB"))

	s := b.stage(1)
	s.start()
	b.row("RSS with the tree checkpointed", b.atMost(s.server.Megabytes("VmRSS"), 0, " MB"))
	s.readRate(16, b.each)
	b.row("RSS after 16 clients", b.atMost(s.server.Megabytes("VmRSS"), 50, " MB"))
	began := time.Now()
	s.http.Must("process_run", args{"command": "head -c 600000000 /dev/zero | tr '\\0' x"})
	b.row("peak RSS, 600 MB of output", b.atMost(s.server.Megabytes("VmHWM"), 50, " MB"), "", fmt.Sprintf("%.0f MB/s", 600/time.Since(began).Seconds()))
}
