package gate

import (
	"context"
	"strconv"
	"strings"

	"codehands/policy"
)

// LineSkipper returns a function that gives the offset after a file's first n
// lines. It counts where the file is, since fetching them is far slower. It is
// nil on a machine that lacks the tools.
func (w *Workspace) LineSkipper(ctx context.Context, file *Reader) func(n int) (int64, error) {
	if w.System() == policy.Windows {
		return nil
	}
	return func(n int) (int64, error) {
		// The shell opens the file, so that a failure to do so is the script's exit code.
		const script = `exec < "$1" && head -n "$2" | wc -c`
		output, err := w.runReading(ctx, "sh", "-c", script, "sh", file.Path.String(), strconv.Itoa(n))
		if err == nil {
			err = output.Err()
		}
		if err != nil {
			return 0, err
		}
		return strconv.ParseInt(strings.TrimSpace(string(output.Stdout)), 10, 64)
	}
}
