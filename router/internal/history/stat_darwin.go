package history

import (
	"io/fs"
	"syscall"
)

// systemStat returns a file's inode, time of last change and number of names.
func systemStat(info fs.FileInfo) (identity, changed int64, links int) {
	stat := info.Sys().(*syscall.Stat_t)
	return int64(stat.Ino), stat.Ctimespec.Nano(), int(stat.Nlink)
}
