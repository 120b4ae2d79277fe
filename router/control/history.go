package control

import "codehands/router/internal/history"

// The routes of `codehands history` and `codehands undo`.
const (
	History Route[HistoryQuery, HistoryPage] = "/history"
	Undo    Route[UndoRequest, UndoResult]   = "/undo"
)

// StepSummary is a step as the command line shows it.
type StepSummary = history.Summary

// FileChange is what a step did to one file.
type FileChange = history.FileChange

// Skipped is a file that an undo left alone.
type Skipped = history.Skipped

// Place chooses a workspace: by Name, which may be a path, or else by Cwd.
type Place struct{ Name, Cwd string }

// HistoryQuery asks for the newest Limit steps, or for one Step with its diff from Offset on.
type HistoryQuery struct {
	Place
	Limit, Step, Offset int
}

// HistoryPage answers a HistoryQuery. Next is the offset of the rest of the diff, or 0.
type HistoryPage struct {
	Workspace string
	Steps     []StepSummary
	Diff      string
	Next      int
}

// UndoRequest asks for an undo. Step 0 is the newest.
type UndoRequest struct {
	Place
	Step            int
	Through, DryRun bool
}

// UndoResult is what an undo did. Step is the number of the undo itself.
type UndoResult struct {
	Workspace string `json:"workspace"`
	Step      int    `json:"step,omitzero"`
	history.Outcome
}
