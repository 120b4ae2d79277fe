package jobs

import "slices"

// exactMarks is how many switches between the streams are remembered exactly.
// After that they are remembered ever more coarsely, which keeps memory flat.
const exactMarks = 4096

// mark is an offset in each stream. Its seq is their sum.
type mark [2]int64

func (m mark) seq() int64 { return m[Stdout] + m[Stderr] }

// order interleaves the two streams: from one mark to the next comes stdout,
// then stderr. It only grows at its end, so a seq always means the same place.
type order []mark

func (o order) end() mark {
	if len(o) == 0 {
		return mark{}
	}
	return o[len(o)-1]
}

func (o order) extend(to mark) order {
	end := o.end()
	to = mark{max(to[Stdout], end[Stdout]), max(to[Stderr], end[Stderr])}
	if len(o) > 0 && (to[Stdout] == end[Stdout] || end[Stderr] == o[:len(o)-1].end()[Stderr]) {
		o = o[:len(o)-1]
	}
	return append(o, to)
}

// worthExtending reports whether a switch at the given place should be remembered.
func (o order) worthExtending(to mark) bool {
	return len(o) < exactMarks || to.seq()-o.end().seq() > to.seq()/1024
}

// piece is a range of one stream, and the seq of its start.
type piece struct {
	stream Stream
	extent
	seq int64
}

func (p piece) seqAt(offset int64) int64 { return p.seq + offset - p.from }

// after lists the output that follows seq.
func (o order) after(seq int64) []piece {
	first, _ := slices.BinarySearchFunc(o, seq, func(m mark, seq int64) int { return int(m.seq() - seq) })
	var pieces []piece
	at := o[:first].end()
	for _, next := range o[first:] {
		for _, stream := range streams {
			skip := max(0, seq-at.seq())
			if from := at[stream] + skip; from < next[stream] {
				pieces = append(pieces, piece{stream, extent{from, next[stream]}, at.seq() + skip})
			}
			at[stream] = next[stream]
		}
	}
	return pieces
}

// markAt is the offset of each stream at seq.
func (o order) markAt(seq int64) mark {
	at := o.end()
	for _, piece := range o.after(seq) {
		at[piece.stream] = min(at[piece.stream], piece.from)
	}
	return at
}

// seqOf is the seq at an offset of one stream.
func (o order) seqOf(stream Stream, offset int64) int64 {
	for _, piece := range o.after(0) {
		if piece.stream == stream && offset < piece.to {
			return piece.seqAt(offset)
		}
	}
	return o.end().seq()
}
