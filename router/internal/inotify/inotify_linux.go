// Package inotify reads events only when asked. fsnotify delivers them through
// a goroutine, so it cannot say that none are left.
package inotify

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"

	"golang.org/x/sys/unix"
)

// Drain passes on the waiting events of a non-blocking instance, and reports
// whether none are left. A name is only good during its call.
func Drain(fd int, buffer []byte, each func(watch int, mask uint32, name []byte)) bool {
	for {
		n, err := unix.Read(fd, buffer)
		if err != nil {
			return errors.Is(err, unix.EAGAIN)
		}
		for rest := buffer[:n]; len(rest) > 0; {
			watch, mask := int32(binary.NativeEndian.Uint32(rest)), binary.NativeEndian.Uint32(rest[4:])
			end := unix.SizeofInotifyEvent + binary.NativeEndian.Uint32(rest[12:])
			each(int(watch), mask, bytes.TrimRight(rest[unix.SizeofInotifyEvent:end], "\x00"))
			rest = rest[end:]
		}
	}
}

// SeesAll reports whether only this kernel writes to an open folder. Another
// machine's writes raise no event, so an unknown file system is not trusted.
func SeesAll(folder int) bool {
	const zfs, jfs, ntfs3 = 0x2fc12fc1, 0x3153464a, 0x7366746e
	var system unix.Statfs_t
	return unix.Fstatfs(folder, &system) == nil && slices.Contains([]uint32{
		unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC,
		unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, unix.ECRYPTFS_SUPER_MAGIC, unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC,
		zfs, jfs, ntfs3,
	}, uint32(system.Type))
}
