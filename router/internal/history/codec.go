package history

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"time"
)

// encoder and decoder handle the fields of a journal record: unsigned varints,
// and strings and lists that start with their length.
type encoder []byte

func (e *encoder) number(n uint64) { *e = binary.AppendUvarint(*e, n) }

func (e *encoder) text(s string) {
	e.number(uint64(len(s)))
	*e = append(*e, s...)
}

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) version(v version) {
	e.number(uint64(v.kind))
	if v.kind != Absent {
		e.number(uint64(v.mode))
		e.number(uint64(v.size))
		e.number(uint64(v.at))
		*e = append(*e, v.sum[:]...)
	}
}

func (e *encoder) entry(child entry) {
	e.text(child.name)
	e.number(child.stamp)
	e.version(child.version)
}

func (e *encoder) change(c change) {
	e.text(c.path)
	e.version(c.before)
	e.version(c.after)
	e.number(uint64(c.origin))
}

func (e *encoder) step(s *Step) {
	e.number(uint64(s.number))
	e.number(uint64(s.time.UnixMilli()))
	e.text(s.tool)
	e.text(s.summary)
	e.flag(s.command)
	e.flag(s.overlapped)
	e.flag(s.interrupted)
	e.list(s.undoes, func(e *encoder, n int) { e.number(uint64(n)) })
}

func (e *encoder) list[T any](items []T, each func(*encoder, T)) {
	e.number(uint64(len(items)))
	for _, item := range items {
		each(e, item)
	}
}

var errDamaged = errors.New("a record is damaged")

type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) take(n uint64) []byte {
	if n > uint64(len(d.rest)) {
		d.rest, d.err = nil, errDamaged
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) number() uint64 {
	n, width := binary.Uvarint(d.rest)
	if width <= 0 {
		d.rest, d.err = nil, errDamaged
		return 0
	}
	d.rest = d.rest[width:]
	return n
}

func (d *decoder) integer() int { return int(d.number()) }
func (d *decoder) text() string { return string(d.take(d.number())) }
func (d *decoder) flag() bool   { return d.number() != 0 }

func (d *decoder) version() version {
	v := version{kind: Kind(d.number())}
	if v.kind != Absent {
		v.mode, v.size, v.at = fs.FileMode(d.number()), int64(d.number()), location(d.number())
		copy(v.sum[:], d.take(uint64(len(v.sum))))
	}
	return v
}

func (d *decoder) entry() entry {
	return entry{name: d.text(), stamp: d.number(), version: d.version()}
}

func (d *decoder) change() change {
	return change{path: d.text(), before: d.version(), after: d.version(), origin: origin(d.number())}
}

func (d *decoder) step() *Step {
	return &Step{
		number: d.integer(), time: time.UnixMilli(int64(d.number())),
		tool: d.text(), summary: d.text(), command: d.flag(), overlapped: d.flag(), interrupted: d.flag(),
		undoes: d.list((*decoder).integer),
	}
}

func (d *decoder) list[T any](each func(*decoder) T) []T {
	count := d.number()
	items := make([]T, 0, min(count, uint64(len(d.rest))/16))
	for ; count > 0 && d.err == nil; count-- {
		items = append(items, each(d))
	}
	return items
}
