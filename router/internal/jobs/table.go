package jobs

import (
	"crypto/rand"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"codehands/policy/fault"
	"codehands/router/state"
)

type limits struct {
	fileBytes, jobBytes, totalBytes int64
	open, kept, released            int
	retention                       time.Duration
}

// Table holds every job of one router.
type Table struct {
	dir        string
	limits     limits
	open       atomic.Int32
	background sync.WaitGroup
	restored   func()

	mu       sync.Mutex
	jobs     map[string]*Job
	released []*Job // oldest first
	expiry   *time.Timer
}

// Open returns the table kept in the state folder. It reads the disk in the background.
func Open(dir state.Dir) *Table {
	return open(dir.Path("jobs"), limits{
		fileBytes: 8 << 20, jobBytes: 256 << 20, totalBytes: 2 << 30,
		open: 256, kept: 1000, released: 100,
		retention: 24 * time.Hour,
	})
}

func open(dir string, limits limits) *Table {
	t := &Table{dir: dir, limits: limits, jobs: map[string]*Job{}}
	t.restored = sync.OnceFunc(t.restoreAll)
	t.background.Go(t.restored)
	return t
}

func (t *Table) folder(id string) string { return filepath.Join(t.dir, id) }

func (t *Table) newJob(id string, spec Spec, started time.Time) *Job {
	job := &Job{Spec: spec, ID: id, StartedAt: started, table: t}
	for _, stream := range streams {
		job.tapes[stream].path = filepath.Join(t.dir, id, stream.String())
		job.tapes[stream].fileSize = t.limits.fileBytes
	}
	return job
}

func (t *Table) restoreAll() {
	entries, _ := os.ReadDir(t.dir) // missing until the first job is kept
	for _, entry := range entries {
		if t.lookUp(entry.Name()) != nil {
			continue
		}
		job, err := t.restore(entry.Name())
		if err != nil {
			_ = os.RemoveAll(t.folder(entry.Name()))
			continue
		}
		t.mu.Lock()
		t.jobs[job.ID] = job
		t.mu.Unlock()
	}
	t.sweep()
}

// Add begins a job. The caller must Close it, and Keep or Release it.
func (t *Table) Add(spec Spec, origin, control any) (*Job, error) {
	if int(t.open.Add(1)) > t.limits.open {
		t.open.Add(-1)
		return nil, fault.New(fault.LimitReached,
			"%d processes are already running; find them with process_list and end some with process_terminate", t.limits.open)
	}
	job := t.newJob("p-"+strings.ToLower(rand.Text()[:10]), spec, time.Now())
	job.Origin, job.control = origin, control
	t.mu.Lock()
	defer t.mu.Unlock()
	t.jobs[job.ID] = job
	return job, nil
}

// Release says that a caller has all of a closed job's output. Only the latest
// such jobs are remembered, so that short commands never touch the disk.
func (t *Table) Release(job *Job) {
	t.mu.Lock()
	t.released = append(t.released, job)
	var oldest *Job
	if len(t.released) > t.limits.released {
		oldest = t.released[0]
		t.released = slices.Delete(t.released, 0, 1)
	}
	t.mu.Unlock()
	if oldest != nil {
		t.Remove(oldest)
	}
}

// Remove forgets a closed job.
func (t *Table) Remove(job *Job) {
	t.mu.Lock()
	delete(t.jobs, job.ID)
	t.mu.Unlock()
	job.remove()
}

func (t *Table) lookUp(id string) *Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.jobs[id]
}

// Get finds a job by its id.
func (t *Table) Get(id string) (*Job, error) {
	t.restored()
	if job := t.lookUp(id); job != nil {
		return job, nil
	}
	return nil, fault.New(fault.NotFound, "there is no process %q, or its output has expired; process_list shows the known ones", id)
}

// List returns the jobs, oldest first.
func (t *Table) List() []*Job {
	t.restored()
	return t.all()
}

func (t *Table) all() []*Job {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.SortedFunc(maps.Values(t.jobs), func(a, b *Job) int { return a.StartedAt.Compare(b.StartedAt) })
}

// Running counts the jobs whose output is still open.
func (t *Table) Running() int { return int(t.open.Load()) }

// sweep removes the oldest closed jobs until the limits hold, and returns the
// number of bytes by which open jobs alone still exceed them.
func (t *Table) sweep() int64 {
	type closedJob struct {
		*Job
		at   time.Time
		size int64
	}
	var closed []closedJob
	excess := -t.limits.totalBytes
	for _, job := range t.all() {
		job.mu.Lock()
		size := job.onDisk()
		if job.kept && job.state.Closed() {
			closed = append(closed, closedJob{job, job.state.ClosedAt, size})
		}
		job.mu.Unlock()
		excess += size
	}
	slices.SortFunc(closed, func(a, b closedJob) int { return a.at.Compare(b.at) })
	for i, job := range closed {
		if left := t.limits.retention - time.Since(job.at); left > 0 && excess <= 0 && len(closed)-i <= t.limits.kept {
			t.sweepIn(left)
			break
		}
		t.Remove(job.Job)
		excess -= job.size
	}
	return max(0, excess)
}

func (t *Table) sweepIn(delay time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expiry == nil {
		t.expiry = time.AfterFunc(delay, func() { t.sweep() })
	}
	t.expiry.Reset(delay)
}

// Close marks running jobs as lost and finishes writing. They keep their
// Control, since their processes have yet to be ended.
func (t *Table) Close() {
	for _, job := range t.List() {
		job.mu.Lock()
		job.close(routerStopped)
		job.mu.Unlock()
	}
	t.background.Wait()
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.expiry != nil {
		t.expiry.Stop()
	}
}
