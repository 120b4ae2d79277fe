package config

import (
	"os"
	"time"
)

// A stamp tells, for the price of one stat, that a file or folder is as it was.
type stamp struct {
	path string
	info os.FileInfo // nil if it was missing
	// A file written just now could be written again within the same tick of the disk's clock.
	settled bool
}

func stampOf(path string) stamp {
	info, err := os.Stat(path)
	if err != nil {
		return stamp{path: path, settled: true}
	}
	tick := 50 * time.Millisecond
	if info.ModTime().Nanosecond() == 0 {
		tick = 2 * time.Second
	}
	return stamp{path, info, time.Since(info.ModTime()).Abs() > tick}
}

func (s stamp) stale() bool {
	now, err := os.Stat(s.path)
	if err != nil || s.info == nil {
		return err == nil || s.info != nil
	}
	return !s.settled || !now.ModTime().Equal(s.info.ModTime()) || now.Size() != s.info.Size() ||
		now.Mode() != s.info.Mode() || !os.SameFile(now, s.info)
}
