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
	megabytes, descriptors, goroutines float64
	// History and the audit log grow by design, up to their own limits. Nothing else may.
	recordMegabytes, otherMegabytes float64
}

func (u usage) String() string {
	return fmt.Sprintf("%.0f MB resident, %.0f descriptors, %.0f goroutines, %.1f MB of history and log, %.1f MB of other files",
		u.megabytes, u.descriptors, u.goroutines, u.recordMegabytes, u.otherMegabytes)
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
	u.megabytes, u.descriptors, u.goroutines = s.server.Megabytes("VmRSS"), float64(len(descriptors)), float64(status.Goroutines)
	for _, dir := range []string{string(s.site.State), filepath.Join(s.site.Home, ".cache")} {
		_ = filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
			if name := strings.TrimPrefix(path, dir); err == nil && (strings.Contains(name, "history") || strings.Contains(name, "audit")) {
				u.recordMegabytes += float64(info.Size()) / (1 << 20)
			} else if err == nil {
				u.otherMegabytes += float64(info.Size()) / (1 << 20)
			}
			return nil
		})
	}
	return u
}

// checkFlat compares the end with the second measurement, by when everything is warm.
func (s *soak) checkFlat(samples []usage) {
	warm, last := samples[1], samples[len(samples)-1]
	if last.megabytes > warm.megabytes+10 || last.descriptors > warm.descriptors+16 || last.goroutines > warm.goroutines+32 || last.otherMegabytes > warm.otherMegabytes+5 {
		s.Fatalf("resources grew from\n  %s\nto\n  %s", warm, last)
	}
}
