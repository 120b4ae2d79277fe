// Package notes keeps task records that another chat or device can resume. They
// live in the state folder, one document a workspace, and never in the project.
package notes

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"codehands/policy/fault"
	"codehands/router/state"
)

// Stale is the code of a write that has not seen the latest revision.
const Stale fault.Code = "STALE_REVISION"

const (
	formatVersion = 1
	maxNotes      = 100 // of one workspace; the oldest closed one makes room
	maxNameBytes  = 100
	maxNoteBytes  = 40_000
	maxSteps      = 200
)

// Note is one task.
type Note struct {
	Name     string    `json:"name,omitzero"`
	Revision int       `json:"revision,omitzero"`
	Updated  time.Time `json:"updatedAt,omitzero"`
	Closed   bool      `json:"closed,omitzero"`
	Goal     string    `json:"goal,omitzero"`
	Plan     []Step    `json:"plan,omitempty"`
	Progress string    `json:"progress,omitzero"`
}

// Step is one line of a plan.
type Step struct {
	Step   string `json:"step"`
	Status string `json:"status" default:"pending"`
}

// Brief returns the note as a listing shows it.
func (n Note) Brief() Note {
	const maxGoalRunes = 200
	if goal := []rune(n.Goal); len(goal) > maxGoalRunes {
		n.Goal = string(goal[:maxGoalRunes]) + "…"
	}
	n.Plan, n.Progress = nil, ""
	return n
}

// Store holds the notes of all workspaces. Its zero value needs only Dir.
type Store struct {
	Dir state.Dir
	mu  sync.Mutex
}

// Book is the notes of one workspace.
type Book struct {
	store *Store
	path  string
}

// Book returns the notes of the workspace at root on a machine.
func (s *Store) Book(machine, root string) Book {
	id := sha256.Sum256([]byte(machine + "\x00" + root))
	return Book{s, s.Dir.Path("notes", hex.EncodeToString(id[:8])+".json")}
}

// List returns all notes, the latest change first.
func (b Book) List() ([]Note, error) {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	return state.Load[[]Note](b.path, formatVersion)
}

// Read returns one note.
func (b Book) Read(name string) (Note, error) {
	all, err := b.List()
	if err != nil {
		return Note{}, err
	}
	if at := indexOf(all, name); at >= 0 {
		return all[at], nil
	}
	return Note{}, errMissing(name)
}

// Save writes, or with Closed closes, the note that change names. Its empty
// fields keep their values. Its Revision is the one that the writer last saw.
func (b Book) Save(change Note) (Note, error) {
	b.store.mu.Lock()
	defer b.store.mu.Unlock()
	all, err := state.Load[[]Note](b.path, formatVersion)
	if err != nil {
		return Note{}, err
	}
	note := Note{Name: change.Name}
	if at := indexOf(all, change.Name); at >= 0 {
		note = all[at]
		all = slices.Delete(all, at, at+1)
	} else if change.Closed || change.Revision != 0 {
		return Note{}, errMissing(change.Name)
	}
	onlyCloses := change.Closed && change.Revision == 0 && change.Goal == "" && change.Plan == nil && change.Progress == ""
	if change.Revision != note.Revision && !onlyCloses {
		return Note{}, fault.New(Stale, "note %q is at revision %d, not %d; read it, merge your changes and write with that revision", note.Name, note.Revision, change.Revision)
	}
	note = note.with(change)
	if err := note.validate(); err != nil {
		return Note{}, err
	}
	if all, err = makeRoom(all); err != nil {
		return Note{}, err
	}
	return note, state.Save(b.path, formatVersion, slices.Insert(all, 0, note))
}

func (n Note) with(change Note) Note {
	n.Revision, n.Updated, n.Closed = n.Revision+1, time.Now().UTC().Truncate(time.Second), change.Closed
	if change.Goal != "" {
		n.Goal = change.Goal
	}
	if change.Plan != nil {
		n.Plan = change.Plan
	}
	if change.Progress != "" {
		n.Progress = change.Progress
	}
	return n
}

func (n Note) validate() error {
	size := len(n.Goal) + len(n.Progress)
	for _, step := range n.Plan {
		size += len(step.Step) + len(step.Status)
	}
	switch {
	case strings.TrimSpace(n.Name) == "" || len(n.Name) > maxNameBytes || strings.ContainsFunc(n.Name, unicode.IsControl):
		return fault.New(fault.InvalidArgument, "name must be one line of 1 to %d bytes, such as \"fix-login\"", maxNameBytes)
	case size > maxNoteBytes || len(n.Plan) > maxSteps:
		return fault.New(fault.TooLarge, "a note holds at most %d bytes and %d steps; shorten it, or keep the details in a file", maxNoteBytes, maxSteps)
	}
	return nil
}

func makeRoom(all []Note) ([]Note, error) {
	if len(all) < maxNotes {
		return all, nil
	}
	for at, note := range slices.Backward(all) {
		if note.Closed {
			return slices.Delete(all, at, at+1), nil
		}
	}
	return nil, fault.New(fault.LimitReached, "this workspace has %d open notes; close one first", maxNotes)
}

func indexOf(all []Note, name string) int {
	return slices.IndexFunc(all, func(note Note) bool { return note.Name == name })
}

func errMissing(name string) error {
	return fault.New(fault.NotFound, "this workspace has no note named %.100q; action \"list\" shows its notes, and a write with no revision makes one", name)
}
