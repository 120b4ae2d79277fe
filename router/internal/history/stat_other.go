//go:build !linux && !darwin

package history

import "io/fs"

// systemStat has only the time of the last write to go by.
func systemStat(info fs.FileInfo) (identity, changed int64, links int) {
	return 0, info.ModTime().UnixNano(), 1
}
