package main

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
	"sync/atomic"
	"time"

	"codehands/cmd/internal/harness"
)

func load(b *bench) {
	s := b.stage(1)
	if b.wants("16 clients") {
		s.start()
		const turns = 8
		var one, sixteen float64
		for range turns {
			one += s.readRate(1, b.each/turns) / turns
			sixteen += s.readRate(16, b.each/turns) / turns
		}
		b.row("16 clients reading", fmt.Sprintf("%.0f/s %s", sixteen, b.atLeast(sixteen/one, 2, "x")), "", fmt.Sprintf("one client %.0f/s", one))
	}
	if b.wants("100 polls") {
		s.start()
		read := func() { s.readPage()(s.http) }
		alone := b.race(read)[0]
		id := s.http.Must("process_start", args{"command": "sleep 600", "waitMs": 0}).String("results.0.processId")
		var polls sync.WaitGroup
		poller := s.HTTP()
		for range 100 {
			polls.Go(func() { poller.Call("process_read", args{"processId": id, "untilExit": true, "waitMs": 45000}) })
		}
		beside := b.race(read)[0]
		s.http.Must("process_terminate", args{"processId": id})
		polls.Wait()
		b.row("read beside 100 polls", "HTTP "+ms(beside)+" "+b.atMost(float64(beside)/float64(alone), 0, "x"), "", "alone "+ms(alone))
	}
}

// readRate returns how many reads a second that many HTTP clients make together.
func (s *stage) readRate(clients int, period time.Duration) float64 {
	var calls atomic.Int64
	var reading sync.WaitGroup
	ready := make([]*harness.Client, clients)
	for i := range ready {
		ready[i] = s.TimingHTTP()
		defer ready[i].Close()
		s.readPage()(ready[i]) // connects
	}
	read, began := s.readPage(), time.Now()
	for _, client := range ready {
		reading.Go(func() {
			for ; time.Since(began) < period; calls.Add(1) {
				read(client)
			}
		})
	}
	reading.Wait()
	return float64(calls.Load()) / time.Since(began).Seconds()
}

// startUp times a cold start until the reply to initialize.
func startUp(b *bench) {
	if !b.wants("first reply") {
		return
	}
	s := b.stage(0)
	token := s.Token()
	overStdio := func(command *exec.Cmd) time.Duration {
		began := time.Now()
		defer harness.NewStdioClient(b.t, command).Close()
		return time.Since(began)
	}
	var http, stdio, files []time.Duration
	for range 11 {
		http = append(http, s.firstHTTPReply(token))
		stdio = append(stdio, overStdio(s.Command("stdio")))
		s.Stop()
		files = append(files, overStdio(s.fileServer()))
	}
	cell := func(transport string, samples []time.Duration) string {
		return transport + " " + ms(median(samples)) + " " + b.atMost(float64(median(samples))/float64(median(files)), 0.25, "x")
	}
	b.row("start to first reply", cell("HTTP", http), cell("stdio", stdio), "FS "+ms(median(files)))
}

func (s *stage) firstHTTPReply(token string) time.Duration {
	client := harness.NewHTTPClient(s.t, s.URL("/mcp"), harness.Headers(token))
	began := time.Now()
	s.Start()
	defer s.Stop()
	_, err := client.Request(context.Background(), "initialize", harness.InitializeParams())
	s.check(err)
	return time.Since(began)
}
