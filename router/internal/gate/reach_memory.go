package gate

import (
	"context"
	"os"
	"path/filepath"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/notes"
	"codehands/router/internal/skills"
)

const projectSkills = ".agents/skills"

// Skills returns the workspace's skills, then the owner's own, with masked descriptions.
func (w *Workspace) Skills(ctx context.Context) []skills.Skill {
	shelves := []skills.Shelf{projectShelf{ctx, w}, skills.Personal(w.call.gate.options.State.Path("skills"))}
	if home, err := os.UserHomeDir(); err == nil {
		shelves = append(shelves, skills.Personal(filepath.Join(home, ".config", "agents", "skills")))
	}
	all := skills.List(shelves...)
	if len(all) == 0 {
		return nil
	}
	masker := w.Masker()
	for i := range all {
		all[i].Description = masker.MaskString(all[i].Description)
	}
	return all
}

// ReadSkill returns the masked text of a file of a skill.
func (w *Workspace) ReadSkill(ctx context.Context, name, file string) (_ []byte, err error) {
	defer w.record("skill", name+"/"+file, &err)
	skill, err := skills.Find(w.Skills(ctx), name)
	if err != nil {
		return nil, err
	}
	text, err := skill.Read(file)
	return w.Masker().Mask(text, "skill "+name+"/"+file), err
}

type projectShelf struct {
	ctx context.Context
	w   *Workspace
}

func (s projectShelf) Folders() []string {
	found, err := s.w.find(s.ctx, projectSkills, policy.Read)
	if err != nil || !found.IsDirectory {
		return nil
	}
	entries, _ := s.w.entries(s.ctx, found.String()) // an overview is still of use without them
	var names []string
	for _, entry := range entries {
		if entry.IsDirectory {
			names = append(names, entry.Name)
		}
	}
	return names
}

func (s projectShelf) Read(folder, file string) ([]byte, error) {
	found, err := s.w.findExisting(s.ctx, projectSkills+"/"+folder+"/"+file, policy.Read)
	switch {
	case err != nil:
		return nil, err
	case !found.IsFile:
		return nil, notAFile(found)
	case found.Size > skills.MaxFileBytes:
		return nil, fault.New(fault.TooLarge, "%s is too large for a skill; read it with fs_readFile", found.Path)
	}
	return onShared(s.ctx, s.w, func(conn *execclient.Conn) ([]byte, error) { return conn.ReadFile(s.ctx, found.String()) })
}

func (w *Workspace) notebook() notes.Book {
	return w.call.gate.notes.Book(w.settings.Machine, w.Root())
}

// Notes returns the workspace's notes in brief, the latest first.
func (w *Workspace) Notes(withClosed bool) ([]notes.Note, error) {
	all, err := w.notebook().List()
	briefs := []notes.Note{}
	for _, note := range all {
		if withClosed || !note.Closed {
			briefs = append(briefs, note.Brief())
		}
	}
	return briefs, err
}

// ReadNote returns a whole note.
func (w *Workspace) ReadNote(name string) (_ notes.Note, err error) {
	defer w.record("read note", name, &err)
	return w.notebook().Read(name)
}

// SaveNote writes or closes a note. A secret in it is stored as its placeholder.
func (w *Workspace) SaveNote(change notes.Note) (_ notes.Note, err error) {
	defer w.record("save note", change.Name, &err)
	if w.ReadOnly() {
		return notes.Note{}, errReadOnlyWorkspace()
	}
	mask := w.Masker().MaskString
	change.Goal, change.Progress = mask(change.Goal), mask(change.Progress)
	for i, step := range change.Plan {
		change.Plan[i].Step = mask(step.Step)
	}
	return w.notebook().Save(change)
}

func errReadOnlyWorkspace() error {
	return fault.New(fault.ReadOnly, "this workspace or connection is read-only; only the owner can change that")
}
