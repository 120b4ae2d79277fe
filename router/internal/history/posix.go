package history

import "io/fs"

func kindOfPOSIX(mode int64) Kind {
	switch mode & 0o170000 {
	case 0o100000:
		return File
	case 0o120000:
		return Link
	case 0o040000:
		return Folder
	}
	return Absent
}

// specialBits are the modes 1000, 2000 and 4000.
func specialBits() [3]fs.FileMode {
	return [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid}
}

func fromPOSIX(posix int64) fs.FileMode {
	mode := fs.FileMode(posix).Perm()
	for i, bit := range specialBits() {
		if posix&(0o1000<<i) != 0 {
			mode |= bit
		}
	}
	return mode
}

func toPOSIX(mode fs.FileMode) uint32 {
	posix := uint32(mode.Perm())
	for i, bit := range specialBits() {
		if mode&bit != 0 {
			posix |= 0o1000 << i
		}
	}
	return posix
}
