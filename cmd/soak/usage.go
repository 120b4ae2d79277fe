package main

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"codehands/router/control"
)

// parts is how often the load pauses for a measurement.
const parts = 5

// usage is what the router holds while it is at rest.
type usage struct {
	// resident is only shown: it wanders by several MB with the timing of collections.
	resident, heap, descriptors, goroutines float64
	// On disk. History and the audit log grow by design, up to their own limits. Nothing else may.
	history, log, other float64
}

func (u usage) String() string {
	return fmt.Sprintf("%.0f MB resident, %.1f MB of live heap, %.0f descriptors, %.0f goroutines, on disk %.1f MB of history, %.1f of log, %.1f else",
		u.resident, u.heap, u.descriptors, u.goroutines, u.history, u.log, u.other)
}

func (s *soak) measure(clients []*client) (u usage) {
	for _, c := range clients[:workspaceCount] { // every sandbox is up, as at the other measurements
		c.check("process_run", args{"command": "pwd"}, "results.0.stdout", c.workspace+"\n")
	}
	time.Sleep(time.Second)
	process := fmt.Sprint("/proc/", s.server.PID())
	descriptors, _ := os.ReadDir(process + "/fd")
	var status control.Status
	if err := json.Unmarshal([]byte(s.site.MustRun("status", "--json")), &status); err != nil {
		s.Fatalf("status: %v", err)
	}
	u.resident, u.heap = s.server.Megabytes("VmRSS"), s.site.LiveHeap()
	u.descriptors, u.goroutines = float64(len(descriptors)), float64(status.Goroutines)
	for _, dir := range []string{string(s.site.State), filepath.Join(s.site.Home, ".cache")} {
		_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			switch name := strings.TrimPrefix(path, dir); {
			case err != nil:
			case strings.HasPrefix(name, "/history"):
				u.history += float64(info.Size()) / (1 << 20)
			case strings.HasPrefix(name, "/audit"):
				u.log += float64(info.Size()) / (1 << 20)
			default:
				u.other += float64(info.Size()) / (1 << 20)
			}
			return nil
		})
	}
	return u
}

// checkFlat compares the end with the second measurement, by when everything is warm.
// The heap still gains up to 3 MB while history and other bounded records fill.
func (s *soak) checkFlat(samples []usage) {
	warm, last := samples[1], samples[len(samples)-1]
	if last.heap > warm.heap+5 || last.descriptors > warm.descriptors+16 || last.goroutines > warm.goroutines+32 || last.other > warm.other+5 {
		s.Fatalf("resources grew from\n  %s\nto\n  %s", warm, last)
	}
}
