package gate

import (
	"hash/crc32"
	"sync/atomic"

	"codehands/policy"
)

// smallFiles remembers files that were small when last read or changed. Such a
// file is hardly ever huge by its next change, which can then skip asking its size.
// A forgotten file costs one call, and a wrong guess only time.
type smallFiles [512]atomic.Pointer[policy.Path]

func (s *smallFiles) slot(path policy.Path) *atomic.Pointer[policy.Path] {
	return &s[int(crc32.ChecksumIEEE([]byte(path.String()))%uint32(len(s)))]
}

func (s *smallFiles) note(path policy.Path, size int) {
	if size <= wholeReadBytes {
		s.slot(path).Store(&path)
	} else {
		s.forget(path)
	}
}

func (s *smallFiles) forget(path policy.Path) { s.slot(path).Store(nil) }

func (s *smallFiles) holds(path policy.Path) bool {
	noted := s.slot(path).Load()
	return noted != nil && *noted == path
}
