package gate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"codehands/patchhelper"
	"codehands/policy"
	"codehands/router/audit"
	"codehands/router/internal/history"
)

// auditLookBack is how many lines of the audit log are searched for other calls.
const auditLookBack = 200

// Steps describes the newest steps, newest first, each with at most maxFiles files.
func (w *Workspace) Steps(ctx context.Context, limit, maxFiles int) (_ []history.Summary, err error) {
	defer w.record("history", "steps", &err)
	h, err := w.history(ctx)
	if err != nil {
		return nil, err
	}
	steps := []history.Summary{}
	err = h.List(ctx, limit, func(step history.Summary) {
		step.Files, step.FilesTotal = history.Cut(step.Files, maxFiles)
		steps = append(steps, step)
	})
	return steps, err
}

// DiffPage is a step with a part of its diff.
type DiffPage struct {
	Step history.Summary
	Diff string
	// Next is the offset of the rest, or 0.
	Next int
}

// StepDiff returns about size bytes of a step's masked diff, from offset on.
// Pages end at a line's end where there is one.
func (w *Workspace) StepDiff(ctx context.Context, number, offset, size int) (page DiffPage, err error) {
	defer w.record("history", fmt.Sprint("step ", number), &err)
	h, err := w.history(ctx)
	if err != nil {
		return page, err
	}
	var diff strings.Builder
	masker, skip := w.Masker(), offset
	page.Step, err = h.Inspect(ctx, number, func(file history.FileChange, before, after history.Contents) bool {
		text := fileDiff(file.Path, before, after, func(text []byte) []byte { return masker.Mask(text, w.absolute(file.Path)) })
		skipped := min(skip, len(text))
		skip -= skipped
		diff.WriteString(text[skipped:])
		return diff.Len() <= size && ctx.Err() == nil
	})
	if page.Diff = diff.String(); len(page.Diff) > size {
		page.Diff = cutDiff(page.Diff, size)
		page.Next = offset + len(page.Diff)
	}
	return page, cmp.Or(err, ctx.Err())
}

func cutDiff(diff string, size int) string {
	if end := strings.LastIndexByte(diff[:size], '\n'); end >= 0 {
		return diff[:end+1]
	}
	for size > 1 && !utf8.RuneStart(diff[size]) {
		size--
	}
	return diff[:size]
}

func fileDiff(path string, before, after history.Contents, mask func([]byte) []byte) string {
	oldPath, newPath := path, path
	if before.Kind == history.Absent {
		oldPath = ""
	} else if after.Kind == history.Absent {
		newPath = ""
	}
	diff := patchhelper.DiffHeader(oldPath, newPath)
	if oldPath == newPath && (before.Kind != after.Kind || before.Mode != after.Mode) {
		diff += fmt.Sprintf("(was %s, now %s)\n", before, after)
	} else if before.Kind == history.Link || after.Kind == history.Link {
		diff += "(a link)\n"
	}
	oldText, oldIsText := patchhelper.Text(before.Bytes)
	newText, newIsText := patchhelper.Text(after.Bytes)
	switch {
	case before.Omitted || after.Omitted:
		return diff + "(the content is too large to show, or was not kept)\n"
	case !oldIsText || !newIsText:
		return diff + fmt.Sprintf("(binary: %d bytes, then %d)\n", len(before.Bytes), len(after.Bytes))
	}
	return diff + patchhelper.Diff(mask(oldText), mask(newText), math.MaxInt32).Hunks
}

// OtherCall is a call that changed no file.
type OtherCall struct {
	Time    string `json:"time"`
	Tool    string `json:"tool"`
	Summary string `json:"summary"`
}

// OtherCalls describes the workspace's latest calls that are not steps, newest first.
func (w *Workspace) OtherCalls(limit int) ([]OtherCall, error) {
	records, _, err := audit.Tail(w.call.gate.options.State, auditLookBack)
	var calls []OtherCall
	for _, record := range slices.Backward(records) {
		var did []string
		for _, action := range record.Actions {
			if action.Workspace == w.settings.Name && action.Kind != "history" {
				did = append(did, describeAction(action))
			}
		}
		if record.Step == 0 && len(did) > 0 && len(calls) < limit {
			calls = append(calls, OtherCall{record.Time.Local().Format(time.RFC3339), record.Tool, summarise(strings.Join(did, "; "))})
		}
	}
	return calls, err
}

func describeAction(action audit.Action) string {
	text := action.Kind + " " + action.Subject
	if action.ExitCode != nil {
		return fmt.Sprintf("%s (exit %d)", text, *action.ExitCode)
	} else if action.Outcome != "" {
		return text + " (" + action.Outcome + ")"
	}
	return text
}

// Undo takes steps back, as a step of its own.
func (w *Workspace) Undo(ctx context.Context, request history.Request) (outcome history.Outcome, err error) {
	defer func() { w.record("undo", undoSubject(outcome.Undone, request.DryRun), &err) }()
	root, err := w.find(ctx, ".", policy.Write)
	if err != nil {
		return outcome, err
	}
	h, err := w.history(ctx)
	if err != nil {
		return outcome, err
	}
	unlock, err := w.site.host.locks.acquire(ctx, !request.DryRun, root.Path)
	if err != nil {
		return outcome, err
	}
	defer unlock()
	if !request.DryRun {
		w.countChange()
	}
	request.Allow = w.mayRestore
	outcome, err = h.Undo(ctx, request)
	w.call.noteStep(outcome.Step)
	return outcome, err
}

func undoSubject(steps []int, dryRun bool) (subject string) {
	if len(steps) == 1 {
		subject = fmt.Sprint("step ", steps[0])
	} else if len(steps) > 1 {
		subject = fmt.Sprintf("steps %d to %d", steps[0], steps[len(steps)-1])
	}
	if dryRun {
		subject += " (dry run)"
	}
	return subject
}

// mayRestore applies the policy on writing. History follows no link, so none is
// looked for. A nested repository that went with its folder comes back whole.
func (w *Workspace) mayRestore(rel string) error {
	rel, _, _ = strings.Cut(rel+"/", "/.git/")
	_, err := w.scope.Check(w.absolute(rel), policy.Write, noLinks)
	return err
}
