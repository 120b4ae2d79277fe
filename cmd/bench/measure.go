package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"codehands/cmd/internal/harness"
)

// bench runs jobs and prints their rows.
type bench struct {
	t       harness.T
	filter  *regexp.Regexp
	each    time.Duration
	section string
	titled  bool
	missed  int
	stages  []*stage
}

func (b *bench) wants(name string) bool { return b.filter.MatchString(b.section + " " + name) }

// race returns each contender's median time. They take short turns, so that a
// slow moment of the machine falls on all alike. The first quarter is warm-up.
func (b *bench) race(contenders ...func()) []time.Duration { return b.raceAfter(nil, contenders...) }

// raceAfter calls before, which may be nil, ahead of each run and off the clock.
func (b *bench) raceAfter(before func(), contenders ...func()) []time.Duration {
	const turn, minRounds = 50 * time.Millisecond, 5
	if before == nil {
		before = func() {}
	}
	samples := make([][]time.Duration, len(contenders))
	for _, run := range contenders {
		before()
		run()
	}
	for began, rounds := time.Now(), 0; rounds < minRounds || time.Since(began) < b.each; {
		warm := time.Since(began) > b.each/4
		for i, run := range contenders {
			for turnBegan := time.Now(); time.Since(turnBegan) < turn; {
				before()
				start := time.Now()
				run()
				if warm {
					samples[i] = append(samples[i], time.Since(start))
				}
			}
		}
		if warm {
			rounds++
		}
	}
	medians := make([]time.Duration, len(samples))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians
}

func median(samples []time.Duration) time.Duration {
	slices.Sort(samples)
	return samples[len(samples)/2]
}

func (b *bench) row(name string, cells ...string) {
	if !b.titled {
		fmt.Printf("\n%s\n", b.section)
		b.titled = true
	}
	var line strings.Builder
	fmt.Fprintf(&line, "  %-32s", name)
	for _, cell := range cells {
		fmt.Fprintf(&line, " %-35s", cell)
	}
	fmt.Println(strings.TrimRight(line.String(), " "))
}

// atMost words a figure beside its target, which is zero if there is none.
func (b *bench) atMost(figure, target float64, unit string) string {
	return b.judge(figure, target, unit, "<=", figure <= target)
}

func (b *bench) atLeast(figure, target float64, unit string) string {
	return b.judge(figure, target, unit, ">=", figure >= target)
}

func (b *bench) judge(figure, target float64, unit, relation string, met bool) string {
	text := fmt.Sprintf("%.2f%s", figure, unit)
	if target == 0 {
		return text
	} else if !met {
		b.missed++
		return fmt.Sprintf("%s MISSES %s%g", text, relation, target)
	}
	return fmt.Sprintf("%s (%s%g)", text, relation, target)
}

func ms(d time.Duration) string { return fmt.Sprintf("%.3f ms", d.Seconds()*1000) }

// peer is another way to do a job.
type peer struct {
	name string
	run  func()
}

// job is work done through both transports and by its peers. Ratios are to the first peer.
type job struct {
	name        string
	ours        func(*harness.Client)
	peers       []peer
	before      func()  // prepares each run, off the clock
	floor       bool    // the floor can do it too
	http, stdio float64 // the highest ratios allowed
}

func (b *bench) compare(s *stage, jobs ...job) {
	for _, j := range jobs {
		if !b.wants(j.name) {
			continue
		}
		s.start()
		contenders := []func(){func() { j.ours(s.http) }, func() { j.ours(s.stdio) }}
		if len(j.peers) > 0 {
			contenders = append(contenders, j.peers[0].run)
		}
		if j.floor {
			contenders = append(contenders, func() { j.ours(s.floor()) })
		}
		times := b.raceAfter(j.before, contenders...)
		var floor []string
		if j.floor {
			times, floor = times[:3], []string{"floor " + ms(times[3]) + " " + b.atMost(float64(times[3])/float64(times[2]), 0, "x")}
		}
		for _, other := range j.peers[min(1, len(j.peers)):] {
			// Alone, as Desktop Commander goes on working after it has answered.
			times = append(times, b.race(other.run)...)
			time.Sleep(time.Second)
		}
		cells := []string{"HTTP " + ms(times[0]), "stdio " + ms(times[1])}
		for i, p := range j.peers {
			cells = append(cells, p.name+" "+ms(times[2+i]))
		}
		if len(j.peers) > 0 {
			cells[0] += " " + b.atMost(float64(times[0])/float64(times[2]), j.http, "x")
			cells[1] += " " + b.atMost(float64(times[1])/float64(times[2]), j.stdio, "x")
		}
		b.row(j.name, append(cells, floor...)...)
	}
}
