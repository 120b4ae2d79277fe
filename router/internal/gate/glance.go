package gate

import (
	"slices"

	"codehands/policy"
	"codehands/router/internal/history"
)

// Where the checkpoint is watched, it knows of most paths what would otherwise
// take a call to the executor before the real one. Contents never come from it.

// readyHistory returns the workspace's history if that takes no waiting, or else nil.
func (w *Workspace) readyHistory() *history.History {
	if w.ReadOnly() {
		return nil
	}
	h, _ := w.archive().history.Known()
	return h
}

// Revision returns a number that grows when a name or an ignore file changes
// outside ignored folders. known is false where that is not watched.
func (w *Workspace) Revision() (revision uint64, known bool) {
	if h := w.readyHistory(); h != nil {
		return h.Revision()
	}
	return 0, false
}

// knownSize returns the size of a regular file with no link on the way to it.
func (w *Workspace) knownSize(path policy.Path) (size int64, known bool) {
	if h := w.readyHistory(); h != nil {
		return h.FileSize(path.Rel())
	}
	return 0, false
}

// linkHint is the names that may be links, in a folder known to have no link on the way to it.
type linkHint struct {
	names []string
	known bool
}

func (w *Workspace) linksIn(folder string) (hint linkHint) {
	if h := w.readyHistory(); h != nil {
		hint.names, hint.known = h.PossibleLinks(folder)
	}
	return hint
}

// mayBeLost reports whether the executor may have left a link out of the folder's sorted entries.
func (h linkHint) mayBeLost(entries []Entry) bool {
	return !h.known || slices.ContainsFunc(h.names, func(name string) bool { return !lists(entries, name) })
}
