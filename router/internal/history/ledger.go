package history

import (
	"cmp"
	"slices"
	"time"
)

type recordKind uint8

// The records of a journal. docs/history.md gives their fields.
const (
	recordCompacted recordKind = iota + 1
	recordListing
	recordUnlisted
	recordStep
	recordChanges
	recordIntent
	recordSettled
	recordRunning
)

// Step is the changes of one call. It gets its number with the first of them.
type Step struct {
	number      int
	time        time.Time
	tool        string
	summary     string
	command     bool
	overlapped  bool
	interrupted bool
	undoes      []int
	changes     []span
}

// listed is a folder of the checkpoint. Its entries stay on disk, so memory
// follows the number of folders and not of files.
type listed struct {
	at      span
	bytes   int64
	entries int
	// seen digests a look at the folder that the entries are known to match, or is zero.
	seen uint64
}

// ledger is a journal and what its records add up to. Each method that adds a
// record has the same effect as replaying it.
type ledger struct {
	*journal
	lastStep int
	steps    []*Step
	folders  map[string]listed
	bytes    int64
	entries  int
	// route is kept for sweeps until a folder comes or goes.
	route *route
	edits map[uint64]*Edit
	// The sizes that the last compaction left.
	compactedPacks, compactedJournal int64
	// running names a command that may have made changes not yet recorded.
	running string
}

func newLedger(j *journal) *ledger {
	return &ledger{journal: j, folders: map[string]listed{}, edits: map[uint64]*Edit{}}
}

func openLedger(path string) (*ledger, error) {
	j, err := openJournal(path)
	if err != nil {
		return nil, err
	}
	l := newLedger(j)
	if err := j.replay(l.apply); err != nil {
		_ = j.file.Close()
		return nil, err
	}
	return l, nil
}

func (l *ledger) apply(at span, record *decoder) {
	switch recordKind(record.number()) {
	case recordCompacted:
		l.lastStep, l.compactedPacks, l.compactedJournal = record.integer(), int64(record.number()), at.offset
	case recordListing:
		l.setFolder(record.text(), listed{at: at, bytes: int64(record.number()), entries: record.integer()})
	case recordUnlisted:
		l.setFolder(record.text(), listed{})
	case recordStep:
		step := record.step()
		if known := l.step(step.number); known != nil {
			step.changes = known.changes
			*known = *step
		} else if len(l.steps) == 0 || step.number > l.steps[len(l.steps)-1].number {
			l.steps, l.lastStep = append(l.steps, step), max(l.lastStep, step.number)
		}
	case recordChanges:
		if step := l.step(record.integer()); step != nil {
			step.changes = append(step.changes, at)
		}
	case recordIntent:
		edit := &Edit{id: record.number(), step: record.step(), paths: record.list((*decoder).text), abandoned: true}
		edit.before = record.list((*decoder).entry)
		edit.step.number, edit.step.interrupted, edit.summary = 0, true, edit.step.summary
		l.edits[edit.id] = edit
	case recordSettled:
		delete(l.edits, record.number())
	case recordRunning:
		l.running = record.text()
	}
}

func (l *ledger) step(number int) *Step {
	index, found := slices.BinarySearchFunc(l.steps, number, func(s *Step, n int) int { return cmp.Compare(s.number, n) })
	if !found {
		return nil
	}
	return l.steps[index]
}

func (l *ledger) lists(folder string) bool { return l.folders[folder] != listed{} }

func (l *ledger) setFolder(folder string, now listed) {
	was := l.folders[folder]
	if was == (listed{}) || now == (listed{}) {
		l.route = nil
	}
	l.bytes += now.bytes - was.bytes
	l.entries += now.entries - was.entries
	if l.folders[folder] = now; now == (listed{}) {
		delete(l.folders, folder)
	}
}

func (l *ledger) addListing(folder string, entries []entry) {
	now := listed{entries: len(entries)}
	for _, child := range entries {
		if child.at != 0 {
			now.bytes += child.size
		}
	}
	now.at = l.add(recordListing, func(e *encoder) {
		e.text(folder)
		e.number(uint64(now.bytes))
		e.list(entries, (*encoder).entry)
	})
	l.setFolder(folder, now)
}

// listing returns the entries of a folder by name, if it is in the checkpoint.
func (l *ledger) listing(folder string) (entries []entry, found bool, err error) {
	known, found := l.folders[folder]
	if !found {
		return nil, false, nil
	}
	record := l.entriesAt(known.at)
	entries = record.list((*decoder).entry)
	return entries, true, record.err
}

// entriesAt returns a listing's record, read up to its entries.
func (l *ledger) entriesAt(at span) *decoder {
	record := l.read(at)
	record.take(record.number())
	record.number()
	return record
}

func (l *ledger) addUnlisted(folder string) {
	l.add(recordUnlisted, func(e *encoder) { e.text(folder) })
	l.setFolder(folder, listed{})
}

// addStep numbers a step if need be, and stores its present description.
func (l *ledger) addStep(step *Step) {
	if l.step(step.number) != step {
		l.lastStep++
		step.number, step.changes = l.lastStep, nil
		l.steps = append(l.steps, step)
	}
	l.add(recordStep, func(e *encoder) { e.step(step) })
}

func (l *ledger) addChanges(step *Step, changes []change) {
	step.changes = append(step.changes, l.add(recordChanges, func(e *encoder) {
		e.number(uint64(step.number))
		e.list(changes, (*encoder).change)
	}))
}

// changes returns what the steps did, in the order in which it happened.
func (l *ledger) changes(steps ...*Step) ([]change, error) {
	var all []change
	for _, record := range recordsOf(steps) {
		changes, err := l.changesAt(record.at)
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}

func (l *ledger) changesAt(at span) ([]change, error) {
	record := l.read(at)
	step := record.integer()
	changes := record.list((*decoder).change)
	for i := range changes {
		changes[i].step = step
	}
	return changes, record.err
}

type stepRecord struct {
	step *Step
	at   span
}

// recordsOf orders the steps' changes by time: concurrent steps interleave.
func recordsOf(steps []*Step) []stepRecord {
	var records []stepRecord
	for _, step := range steps {
		for _, at := range step.changes {
			records = append(records, stepRecord{step, at})
		}
	}
	slices.SortFunc(records, func(a, b stepRecord) int { return cmp.Compare(a.at.offset, b.at.offset) })
	return records
}

func (l *ledger) addIntent(edit *Edit) {
	l.add(recordIntent, func(e *encoder) {
		e.number(edit.id)
		e.step(&Step{time: edit.step.time, tool: edit.step.tool, summary: edit.summary})
		e.list(edit.paths, (*encoder).text)
		e.list(edit.before, (*encoder).entry)
	})
	l.edits[edit.id] = edit
}

func (l *ledger) addSettled(edit *Edit) {
	l.add(recordSettled, func(e *encoder) { e.number(edit.id) })
	delete(l.edits, edit.id)
}

func (l *ledger) addRunning(summary string) {
	l.add(recordRunning, func(e *encoder) { e.text(summary) })
	l.running = summary
}

func (l *ledger) addCompacted(lastStep int, packs int64) {
	at := l.add(recordCompacted, func(e *encoder) {
		e.number(uint64(lastStep))
		e.number(uint64(packs))
	})
	l.lastStep, l.compactedPacks, l.compactedJournal = lastStep, packs, at.offset
}
