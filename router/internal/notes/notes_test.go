package notes

import (
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"codehands/policy/fault"
	"codehands/router/state"
)

func TestOneOfRacingWritersWins(t *testing.T) {
	store := &Store{Dir: state.Dir(t.TempDir())}
	var won atomic.Int32
	var writers sync.WaitGroup
	for range 8 {
		writers.Go(func() {
			if _, err := store.Book("", "/ws").Save(Note{Name: "../task"}); err == nil {
				won.Add(1)
			} else if !fault.Is(err, Stale) {
				t.Error(err)
			}
		})
	}
	if writers.Wait(); won.Load() != 1 {
		t.Errorf("%d writers won", won.Load())
	}
	if _, err := store.Book("box", "/ws").Read("../task"); !fault.Is(err, fault.NotFound) {
		t.Errorf("another machine's workspace sees the note: %v", err)
	}
}

func TestLimits(t *testing.T) {
	book := (&Store{Dir: state.Dir(t.TempDir())}).Book("", "/ws")
	var full []Note
	for i := range maxNotes {
		full = append(full, Note{Name: strconv.Itoa(i), Revision: 1})
	}
	if err := state.Save(book.path, formatVersion, full); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		change Note
		want   fault.Code
	}{
		{Note{Name: strings.Repeat("n", maxNameBytes+1)}, fault.InvalidArgument},
		{Note{Name: "0", Revision: 1, Goal: strings.Repeat("g", maxNoteBytes+1)}, fault.TooLarge},
		{Note{Name: "0", Revision: 1, Plan: make([]Step, maxSteps+1)}, fault.TooLarge},
		{Note{Name: "new"}, fault.LimitReached},
		{Note{Name: "new", Revision: 1}, fault.NotFound},
		{Note{Name: "new", Closed: true}, fault.NotFound},
	} {
		if _, err := book.Save(c.change); !fault.Is(err, c.want) {
			t.Errorf("want %s, got %v", c.want, err)
		}
	}
	for _, change := range []Note{{Name: "7", Closed: true}, {Name: "new"}} {
		if _, err := book.Save(change); err != nil {
			t.Fatal(err)
		}
	}
	if all, _ := book.List(); len(all) != maxNotes || indexOf(all, "7") >= 0 || all[0].Name != "new" {
		t.Error("the closed note did not make room")
	}
}
