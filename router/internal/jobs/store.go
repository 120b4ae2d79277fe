package jobs

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"codehands/router/state"
)

const (
	recordName    = "job.json"
	recordVersion = 1
	flushDelay    = time.Second // the most output that a killed router forgets
	routerStopped = "CodeHands stopped while it was running; start it again"
)

type record struct {
	Spec
	StartedAt time.Time `json:"startedAt"`
	State     State     `json:"state"`
	Order     order     `json:"order"`
	losses
}

// Keep makes the job outlast the router, because a caller now holds its id.
func (j *Job) Keep() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if !j.kept {
		j.kept = true
		j.saveSoon()
	}
}

func (j *Job) saveSoon() {
	j.table.background.Go(func() {
		j.save()
		j.table.sweep()
	})
}

func (j *Job) flushSoon() {
	if j.kept && j.flusher == nil {
		j.flusher = time.AfterFunc(flushDelay, func() {
			j.mu.Lock()
			defer j.mu.Unlock()
			j.flusher = nil
			j.flush()
		})
	}
}

// flush moves to the disk all that can no longer be redrawn.
func (j *Job) flush() {
	if j.removed {
		return
	}
	j.makeFolder()
	for _, stream := range streams {
		tape := &j.tapes[stream]
		if tape.flush(max(tape.lineStart, tape.shown)) && len(tape.buffer) == 0 {
			tape.buffer = nil
		}
	}
}

func (j *Job) save() {
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	j.flush()
	saved := record{j.Spec, j.StartedAt, j.state, slices.Clone(j.order), j.losses()}
	removed := j.removed
	j.mu.Unlock()
	if !removed {
		// Without its record the job is still readable until the router stops.
		_ = state.Save(filepath.Join(j.table.folder(j.ID), recordName), recordVersion, saved)
	}
}

func (j *Job) losses() losses {
	a, b := j.tapes[Stdout].losses, j.tapes[Stderr].losses
	return losses{a.NotUTF8 || b.NotUTF8, a.UTF16 || b.UTF16, a.Overwritten || b.Overwritten}
}

func (j *Job) remove() {
	j.saving.Lock()
	defer j.saving.Unlock()
	j.mu.Lock()
	j.removed = true
	stored := j.kept || j.onDisk() > 0
	j.mu.Unlock()
	if stored {
		_ = os.RemoveAll(j.table.folder(j.ID)) // else the next start tries again
	}
}

// restore reads a job that an earlier router kept.
func (t *Table) restore(id string) (*Job, error) {
	saved, err := state.Load[record](filepath.Join(t.folder(id), recordName), recordVersion)
	if err != nil {
		return nil, err
	}
	if saved.StartedAt.IsZero() {
		return nil, errors.New("the job was never kept")
	}
	job := t.newJob(id, saved.Spec, saved.StartedAt)
	job.state, job.order, job.kept = saved.State, saved.Order, true
	job.tapes[Stdout].losses = saved.losses
	entries, err := os.ReadDir(t.folder(id))
	if err != nil {
		return nil, err
	}
	for _, stream := range streams {
		tape := &job.tapes[stream]
		tape.files = filesOf(stream, entries)
		tape.bufferAt = saved.Order.end()[stream]
		if len(tape.files) > 0 {
			tape.bufferAt = max(tape.bufferAt, tape.files[len(tape.files)-1].to)
		}
	}
	if !job.state.Closed() {
		job.end(routerStopped, time.Now())
		job.save()
	}
	return job, nil
}

func filesOf(stream Stream, entries []os.DirEntry) []extent {
	var files []extent
	for _, entry := range entries {
		offset, ours := strings.CutPrefix(entry.Name(), stream.String()+".")
		from, err := strconv.ParseInt(offset, 10, 64)
		if !ours || err != nil {
			continue
		}
		if info, err := entry.Info(); err == nil {
			files = append(files, extent{from, from + info.Size()})
		}
	}
	slices.SortFunc(files, func(a, b extent) int { return cmp.Compare(a.from, b.from) })
	return files
}
