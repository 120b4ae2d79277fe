package main

import (
	"fmt"
	"time"

	"codehands/cmd/internal/harness"
)

func reach(b *bench) {
	s := b.stage(0)
	if b.wants("read over ssh") {
		remote := harness.BehindSSH(b.t)
		remote.Write("page.txt", page)
		s.Attach(remote)
		s.start()
		far := s.call("fs_readFile", args{"workspace": "far", "path": "page.txt"}, "step(")
		b.overhead("read over ssh", 1, s, far, peer{"local", func() { s.readPage()(s.http) }})
	}
	if b.wants("transfer 500 MB") {
		s.start()
		s.Shell(`head -c 500000000 /dev/urandom > "$HOME/sent"`)
		up := s.transfer("upload", `--upload-file "$HOME/sent"`)
		down := s.transfer("download", `--output "$HOME/received"`)
		s.Shell(`cmp "$HOME/sent" "$HOME/received"`)
		b.row("peak RSS, transfer 500 MB", b.atMost(s.server.Megabytes("VmHWM"), 50, " MB"), "", fmt.Sprintf("up %.0f MB/s, down %.0f MB/s", 500/up.Seconds(), 500/down.Seconds()))
	}
}

// overhead prints how many milliseconds ours adds to the baseline.
func (b *bench) overhead(name string, target float64, s *stage, ours func(*harness.Client), baseline peer) {
	times := b.race(func() { ours(s.http) }, func() { ours(s.stdio) }, baseline.run)
	added := func(taken time.Duration) string {
		return ms(taken) + " +" + b.atMost((taken-times[2]).Seconds()*1000, target, " ms")
	}
	b.row(name, "HTTP "+added(times[0]), "stdio "+added(times[1]), baseline.name+" "+ms(times[2]))
}

func (s *stage) transfer(direction, curlOptions string) time.Duration {
	url := s.http.Must("fs_transfer", args{"direction": direction, "path": "large.bin"}).String("url")
	began := time.Now()
	s.Shell(fmt.Sprintf("curl --fail --silent --show-error %s '%s'", curlOptions, url))
	return time.Since(began)
}
