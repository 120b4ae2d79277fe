package history

import "golang.org/x/sys/unix"

// leap opens a folder with no link on the way to it, only to reach the names in it.
func leap(path string) (_ handle, ok bool) {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_DIRECTORY | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	return handle{fd}, err == nil
}
