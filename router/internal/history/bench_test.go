package history

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"
)

// BenchmarkCheckpoint measures history alone, on copies of Go's source tree.
func BenchmarkCheckpoint(b *testing.B) {
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	for _, copies := range []int{1, 10} {
		b.Run(fmt.Sprint(copies, "x"), func(b *testing.B) {
			f := newFixture(b, watched, DefaultLimits())
			for i := range copies {
				must(b, os.CopyFS(f.path(fmt.Sprint(i)), os.DirFS(filepath.Join(strings.TrimSpace(string(goroot)), "src"))))
			}
			f.sh("git init -q; git add -A; git -c user.name=a -c user.email=a@example.com -c gc.auto=0 commit -qm tree; git status -s")
			benchmarkTree(b, f)
		})
	}
}

func benchmarkTree(b *testing.B, f *fixture) {
	rounds := 0
	write := func() {
		rounds++
		must(b, os.WriteFile(f.path("0/fmt/notes.txt"), fmt.Appendf(nil, "%4096d", rounds), 0o644))
	}
	rename := func() {
		write()
		must(b, os.Rename(f.path("0/fmt/notes.txt"), f.path("0/fmt/renamed.txt")))
	}
	timed := func(work func()) time.Duration {
		began := time.Now()
		work()
		return time.Since(began)
	}
	// command returns what history adds to one that makes a change.
	command := func(change func()) time.Duration {
		var running *Command
		before := timed(func() { running = f.begin("command") })
		change()
		return before + timed(func() { f.end(running) })
	}
	nothing := func() {}
	gitStatus := func() time.Duration {
		status := exec.Command("git", "status", "-s")
		status.Dir = f.root
		return timed(func() { must(b, status.Run()) })
	}
	// cost reports the median. Runs of git status take turns with those that are compared with it.
	cost := func(b *testing.B, name string, compared bool, measure func() time.Duration) {
		b.Run(name, func(b *testing.B) {
			var ours, gits []time.Duration
			for b.Loop() {
				if ours = append(ours, measure()); compared {
					gits = append(gits, gitStatus())
				}
			}
			b.ReportMetric(median(ours), "ns/op")
			b.ReportMetric(float64(slices.Max(ours)), "slowest-ns")
			if compared {
				b.ReportMetric(median(ours)/median(gits), "git-statuses")
			}
		})
	}

	b.Run("first checkpoint", func(b *testing.B) {
		f.close()
		heap, resident := memoryInUse()
		for b.Loop() {
			f.close()
			must(b, os.RemoveAll(f.store))
			command(nothing)
		}
		f.history().background.Wait()
		heapAfter, residentAfter := memoryInUse()
		b.ReportMetric(heapAfter-heap, "heap-MB")
		b.ReportMetric(residentAfter-resident, "RSS-MB")
	})
	for _, way := range []access{watched, scanned, remote} {
		b.Run(string(way), func(b *testing.B) {
			f.close()
			f.way = way
			must(b, os.RemoveAll(f.store))
			command(nothing)
			f.history().background.Wait()
			time.Sleep(findSlack + time.Second) // the tree itself is not a recent change
			command(nothing)
			cost(b, "changing nothing", way != watched, func() time.Duration { return command(nothing) })
			cost(b, "changing a file", way != watched, func() time.Duration { return command(write) })
			cost(b, "replacing a file", way != watched, func() time.Duration { return command(rename) })
			if way != watched {
				return
			}
			cost(b, "seconds apart", false, func() time.Duration {
				time.Sleep(2 * time.Second)
				return command(write)
			})
			cost(b, "write of 4 KB", false, func() (spent time.Duration) {
				whole := timed(func() { f.edit(func() { spent = timed(write) }, "0/fmt/notes.txt") })
				return whole - spent
			})
		})
	}
}

func median(times []time.Duration) float64 {
	slices.Sort(times)
	return float64(times[len(times)/2])
}

// memoryInUse returns megabytes. The resident size is known only on Linux.
func memoryInUse() (heap, resident float64) {
	debug.FreeOSMemory()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	var total, pages int
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		_, _ = fmt.Sscan(string(statm), &total, &pages)
	}
	return float64(stats.HeapAlloc) / 1e6, float64(pages*os.Getpagesize()) / 1e6
}
