package history

import (
	"errors"
	"os"
)

// usage returns the size of the packs, and whether restarts have left many small ones.
func (b *blobs) usage() (size int64, scattered bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total, int64(len(b.packs)) > 32+b.total/(b.packSize/8)
}

// retire closes the packs to additions and returns those not worth keeping.
func (b *blobs) retire(liveBytes map[uint32]int64) map[uint32]bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.head = nil
	clear(b.recent)
	doomed := map[uint32]bool{}
	for number, holder := range b.packs {
		if live := liveBytes[number]; live < holder.size*3/4 || live < b.packSize/8 {
			doomed[number] = true
		}
	}
	return doomed
}

func (b *blobs) sizeWithout(doomed map[uint32]bool) int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	size := b.total
	for number := range doomed {
		size -= b.packs[number].size
	}
	return size
}

// syncAfter sends the packs after a given one to the disk.
func (b *blobs) syncAfter(last uint32) (err error) {
	for number, holder := range b.packs {
		if number > last {
			err = errors.Join(err, holder.file.Sync())
		}
	}
	return err
}

func (b *blobs) remove(doomed map[uint32]bool) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for number := range doomed {
		holder := b.packs[number]
		delete(b.packs, number)
		b.total -= holder.size
		err = errors.Join(err, holder.file.Close(), os.Remove(holder.file.Name()))
	}
	return err
}
