package codex

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"
)

// showGrowth keeps the size of folder on a terminal's last line until stop is
// called. npm reports no progress of its own, but its cache grows as it works.
func showGrowth(progress io.Writer, folder string) (stop func()) {
	if file, ok := progress.(*os.File); !ok || !term.IsTerminal(int(file.Fd())) {
		return func() {}
	}
	done := make(chan struct{})
	go func() {
		for tick := time.Tick(200 * time.Millisecond); ; {
			select {
			case <-tick:
				fmt.Fprintf(progress, "\rFetching Codex: %d MB", sizeOf(folder)/1e6)
			case <-done:
				return
			}
		}
	}()
	return func() {
		done <- struct{}{}
		fmt.Fprintln(progress)
	}
}

func sizeOf(folder string) (size int64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
