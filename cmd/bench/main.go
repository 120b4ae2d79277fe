// Bench times CodeHands beside its baselines in one run, with every safety
// layer on, and prints ratios. It exits with 1 if a target is missed.
// docs/performance.md has the method and the figures.
package main

import (
	"flag"
	"log"
	"regexp"
	"runtime/debug"
	"time"

	"codehands/cmd/internal/harness"
)

func main() {
	only := flag.String("only", "", "run the jobs whose section or name matches this `regexp`")
	each := flag.Duration("each", 4*time.Second, "time to spend on each job")
	floor := flag.String("floor", "", "serve as the floor on this Codex `binary`; the benchmark does this itself")
	flag.Parse()
	if *floor != "" {
		if err := serveFloor(*floor); err != nil {
			log.Fatal(err)
		}
		return
	}
	debug.SetGCPercent(1000) // the client shares the machine with what it times
	harness.Main(func(t harness.T) {
		filter, err := regexp.Compile("(?i)" + *only)
		if err != nil {
			t.Fatalf("-only: %v", err)
		}
		b := &bench{t: t, filter: filter, each: *each}
		for _, section := range []struct {
			title string
			run   func(*bench)
		}{
			{"Targets", targets}, {"Ten trees", tenTrees}, {"Load", load}, {"Start", startUp},
			{"Memory", memory}, {"Reach", reach}, {"Gateway", gateway}, {"Every tool", everyTool},
		} {
			b.section, b.titled = section.title, false
			section.run(b)
			b.tearDown()
		}
		if b.missed > 0 {
			t.Fatalf("\n%d targets missed", b.missed)
		}
	})
}
