package history

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"codehands/router/state"
)

// location is a pack's number above 32 bits of offset. Packs count from 1.
type location uint64

func (l location) pack() uint32  { return uint32(l >> 32) }
func (l location) offset() int64 { return int64(uint32(l)) }

const (
	packPattern = "%08d.pack"
	// recentBlobs is how many contents are remembered, to store them once.
	recentBlobs = 2048
	bufferSize  = 128 << 10
)

// blobs keeps file contents end to end in numbered, append-only packs.
type blobs struct {
	dir      string
	packSize int64
	buffers  sync.Pool

	mu     sync.Mutex
	packs  map[uint32]*pack
	last   uint32
	head   *pack // nil when the next content starts a new pack
	total  int64
	recent map[digest]location
}

type pack struct {
	file *os.File
	size int64
}

func openBlobs(dir string, packSize int64) (*blobs, error) {
	b := &blobs{dir: dir, packSize: packSize, packs: map[uint32]*pack{}, recent: map[digest]location{}}
	b.buffers.New = func() any { return new([bufferSize]byte) }
	files, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		var number uint32
		if _, err := fmt.Sscanf(file.Name(), packPattern, &number); err != nil {
			continue
		}
		if _, err := b.openPack(number); err != nil {
			return nil, errors.Join(err, b.close())
		}
	}
	return b, nil
}

func (b *blobs) openPack(number uint32) (*pack, error) {
	file, err := os.OpenFile(filepath.Join(b.dir, fmt.Sprintf(packPattern, number)), os.O_RDWR|os.O_CREATE, state.FileMode)
	if err != nil {
		return nil, err
	}
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	b.packs[number], b.last, b.total = &pack{file, size}, max(b.last, number), b.total+size
	return b.packs[number], nil
}

// reserve sets room aside, so that a long copy holds no lock.
func (b *blobs) reserve(size int64) (location, io.Writer, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.head == nil || b.head.size >= b.packSize {
		head, err := b.openPack(b.last + 1)
		if err != nil {
			return 0, nil, err
		}
		b.head = head
	}
	at := location(b.last)<<32 | location(b.head.size)
	b.head.size += size
	b.total += size
	return at, io.NewOffsetWriter(b.head.file, at.offset()), nil
}

// put stores up to size bytes of content as that of v.
func (b *blobs) put(v *version, size int64, content io.Reader) error {
	if size > bufferSize {
		at, room, err := b.reserve(size)
		if err != nil {
			return err
		}
		v.at = at
		return b.measure(v, size, io.TeeReader(content, room))
	}
	buffer := b.buffers.Get().(*[bufferSize]byte)
	defer b.buffers.Put(buffer)
	n, err := io.ReadFull(content, buffer[:size])
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return err
	}
	return b.putSmall(v, buffer[:n])
}

func (b *blobs) putSmall(v *version, content []byte) error {
	sum := sha256.Sum256(content)
	v.size, v.sum = int64(len(content)), digest(sum[:])
	b.mu.Lock()
	v.at = b.recent[v.sum]
	b.mu.Unlock()
	if v.at != 0 {
		return nil
	}
	at, room, err := b.reserve(v.size)
	if err != nil {
		return err
	}
	if _, err := room.Write(content); err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.recent) >= recentBlobs {
		clear(b.recent)
	}
	v.at, b.recent[v.sum] = at, at
	return nil
}

// measure gives v the size and digest of up to size bytes of content.
func (b *blobs) measure(v *version, size int64, content io.Reader) (err error) {
	buffer := b.buffers.Get().(*[bufferSize]byte)
	defer b.buffers.Put(buffer)
	hash := sha256.New()
	v.size, err = io.CopyBuffer(hash, io.LimitReader(content, size), buffer[:])
	v.sum = digest(hash.Sum(nil))
	return err
}

// holds reports whether the content of v is in its pack. After a power cut the
// journal can be ahead of the packs.
func (b *blobs) holds(v version) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	holder := b.packs[v.at.pack()]
	return holder != nil && v.at.offset()+v.size <= holder.size
}

// open returns the content of a version that the store holds.
func (b *blobs) open(v version) io.Reader {
	b.mu.Lock()
	defer b.mu.Unlock()
	return io.NewSectionReader(b.packs[v.at.pack()].file, v.at.offset(), v.size)
}

// intact reports whether the stored content of v still matches its digest.
func (b *blobs) intact(v version) bool {
	var found version
	return b.holds(v) && b.measure(&found, v.size, b.open(v)) == nil && found.sum == v.sum
}

func (b *blobs) close() error {
	var err error
	for _, holder := range b.packs {
		err = errors.Join(err, holder.file.Close())
	}
	return err
}
