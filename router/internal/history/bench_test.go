package history

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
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
	change := func() {
		rounds++
		must(b, os.WriteFile(f.path("0/fmt/notes.txt"), fmt.Appendf(nil, "%4096d", rounds), 0o644))
	}
	// cost leaves out the time of the change itself.
	cost := func(name string, around func(change func())) {
		b.Run(name, func(b *testing.B) {
			var changing time.Duration
			for b.Loop() {
				around(func() {
					began := time.Now()
					change()
					changing += time.Since(began)
				})
			}
			b.ReportMetric(float64(b.Elapsed()-changing)/float64(b.N), "ns/op")
		})
	}
	idle := func(func()) { f.end(f.begin("true")) }

	b.Run("first checkpoint", func(b *testing.B) {
		f.close()
		heap, resident := memoryInUse()
		for b.Loop() {
			f.close()
			must(b, os.RemoveAll(f.store))
			idle(nil)
		}
		f.history().background.Wait()
		heapAfter, residentAfter := memoryInUse()
		b.ReportMetric(heapAfter-heap, "heap-MB")
		b.ReportMetric(residentAfter-resident, "RSS-MB")
	})
	idle(nil)
	cost("command changing nothing", idle)
	cost("command changing a file", func(change func()) {
		command := f.begin("write")
		change()
		f.end(command)
	})
	cost("write of 4 KB", func(change func()) { f.edit(change, "0/fmt/notes.txt") })
	must(b, f.local.Close())
	cost("command without watching", idle)
	cost("git status", func(func()) { f.sh("git status -s >/dev/null") })
	b.Run("remote command", func(b *testing.B) {
		f.close()
		f.way = remote
		must(b, os.RemoveAll(f.store))
		idle(nil)
		for b.Loop() {
			idle(nil)
		}
	})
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
