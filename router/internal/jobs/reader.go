package jobs

import (
	"bytes"
	"fmt"
	"iter"
	"slices"
	"unicode/utf8"

	"codehands/router/internal/secrets"
)

// Masker hides secrets in output.
type Masker interface {
	// MaskWindow returns the masked form of text[from:to].
	MaskWindow(text []byte, from, to int, origin string) []byte
	// Holdback counts the bytes at the end of tail that may begin a secret.
	Holdback(tail []byte) int
}

// Reader is the only way to a job's output, and shows it masked.
type Reader struct {
	*Job
	masker Masker
}

// Reader returns a view of the job through masker.
func (j *Job) Reader(masker Masker) Reader { return Reader{j, masker} }

// view is a job at one moment.
type view struct {
	State
	order order
}

// look gives seqs to all output that is safe to show.
func (r Reader) look() view {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.show(r.visible())
	return view{r.state, slices.Clone(r.order)}
}

// visible is how far each stream can be shown. The caller holds the lock.
func (r Reader) visible() mark {
	var end mark
	for _, stream := range streams {
		tape := &r.tapes[stream]
		end[stream] = tape.size()
		if tape.shown == tape.size() {
			continue
		}
		runs := tape.runs()
		tail, _ := tape.read(max(runs[len(runs)-1].from, tape.size()-secrets.Margin), tape.size())
		held := len(tail) - runeStart(tail, len(tail)-r.masker.Holdback(tail))
		end[stream] = max(tape.shown, tape.size()-int64(held))
	}
	return end
}

// Notes says what a reader should know about the output as a whole.
func (j *Job) Notes() []string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var notes []string
	lost := j.losses()
	if lost.NotUTF8 {
		notes = append(notes, "Some output was not UTF-8 and is shown as \uFFFD; pipe it through iconv, or base64 for the exact bytes.")
	}
	if lost.UTF16 {
		notes = append(notes, "Some output looked like UTF-16, so its NULs were dropped; for characters beyond Latin-1, pipe it through iconv -f UTF-16.")
	}
	if lost.Overwritten {
		notes = append(notes, `Text that a CR overwrote is left out; if it was no progress bar, pipe it through tr '\r' '\n'.`)
	}
	for _, stream := range streams {
		if err := j.tapes[stream].failure; err != nil {
			notes = append(notes, fmt.Sprintf("Part of %s could not be stored: %v.", stream, err))
		}
	}
	return notes
}

// window is a range of one stream with the text around it, or a gap.
type window struct {
	extent
	context   []byte // nil for a gap
	contextAt int64
}

func (w window) isGap() bool { return w.context == nil }

func (w window) raw() []byte { return w.context[w.from-w.contextAt : w.to-w.contextAt] }

// narrow returns the part of w between two indexes into its raw text.
func (w window) narrow(start, end int) window {
	w.from, w.to = w.from+int64(start), w.from+int64(end)
	return w
}

// wholeLines drops an unfinished last line, unless it is the only one.
func (w window) wholeLines() window {
	if newline := bytes.LastIndexByte(w.raw(), '\n'); newline >= 0 {
		return w.narrow(0, newline+1)
	}
	return w
}

func (r Reader) masked(w window) []byte {
	if w.isGap() {
		return fmt.Appendf(nil, "\n[… %d bytes were not kept …]\n", w.to-w.from)
	}
	from, to := int(w.from-w.contextAt), int(w.to-w.contextAt)
	start := max(0, from-secrets.Margin)
	return r.masker.MaskWindow(w.context[start:min(len(w.context), to+secrets.Margin)], from-start, to-start, "")
}

// window returns the start of a range: about limit bytes of whole characters
// (at least one), or the gap that it begins in.
func (r Reader) window(stream Stream, wanted extent, limit int) window {
	r.mu.Lock()
	defer r.mu.Unlock()
	tape := &r.tapes[stream]
	for _, run := range tape.runs() {
		// A secret that a gap cuts in two cannot be recognised, so the gap is widened.
		safe := run
		if run.from > 0 {
			safe.from += secrets.Margin
		}
		if run.to < tape.size() {
			safe.to -= secrets.Margin
		}
		if wanted.from >= safe.to || safe.from >= safe.to {
			continue
		}
		if wanted.from < safe.from {
			return window{extent: extent{wanted.from, min(wanted.to, safe.from)}}
		}
		w := window{extent: extent{wanted.from, min(wanted.to, safe.to, wanted.from+int64(max(limit, utf8.UTFMax)))}}
		w.contextAt = max(run.from, w.from-secrets.Margin)
		var err error
		if w.context, err = tape.read(w.contextAt, min(run.to, w.to+secrets.Margin)); err != nil {
			tape.failure = err
			return window{extent: extent{wanted.from, min(wanted.to, safe.to)}}
		}
		return w.aligned()
	}
	return window{extent: wanted}
}

// aligned moves both ends of w to the starts of characters.
func (w window) aligned() window {
	from, to := runeStart(w.context, int(w.from-w.contextAt)), runeStart(w.context, int(w.to-w.contextAt))
	for to < len(w.context) && (to == from || !utf8.RuneStart(w.context[to])) {
		to++
	}
	w.from, w.to = w.contextAt+int64(from), w.contextAt+int64(to)
	return w
}

// blockSize is how much a scan reads at a time, and so its longest whole line.
const blockSize = 256 << 10

// blocks yields a range as windows of whole lines.
func (r Reader) blocks(stream Stream, rest extent) iter.Seq[window] {
	return func(yield func(window) bool) {
		for rest.from < rest.to {
			block := r.window(stream, rest, blockSize)
			if !block.isGap() && block.to < rest.to {
				block = block.wholeLines()
			}
			if !yield(block) {
				return
			}
			rest.from = block.to
		}
	}
}
