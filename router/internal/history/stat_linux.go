package history

import (
	"errors"

	"golang.org/x/sys/unix"
)

// stat uses statx, which alone gives the time of birth.
func (h handle) stat(name string) (status, error) {
	var found unix.Statx_t
	err := uninterrupted(func() error {
		return unix.Statx(h.fd, name, unix.AT_SYMLINK_NOFOLLOW|unix.AT_NO_AUTOMOUNT, unix.STATX_BASIC_STATS|unix.STATX_BTIME, &found)
	})
	if errors.Is(err, unix.ENOSYS) || errors.Is(err, unix.EPERM) {
		return h.statWithoutBirth(name) // an old kernel, or a container's filter
	} else if err != nil {
		return status{}, err
	}
	nanoseconds := func(t unix.StatxTimestamp) int64 { return t.Sec*1e9 + int64(t.Nsec) }
	if found.Mask&unix.STATX_BTIME == 0 {
		found.Btime = unix.StatxTimestamp{}
	}
	mode := int64(found.Mode)
	return status{
		kind: kindOfPOSIX(mode), mode: fromPOSIX(mode), size: int64(found.Size),
		written: nanoseconds(found.Mtime), changed: nanoseconds(found.Ctime), born: nanoseconds(found.Btime),
		identity: stampOf(int64(unix.Mkdev(found.Dev_major, found.Dev_minor)), int64(found.Ino)), linked: found.Nlink > 1,
	}, nil
}
