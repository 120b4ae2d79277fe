package gate

import (
	"context"
	"os"
	"path/filepath"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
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
	return s.w.onFiles(s.ctx, func(conn *execclient.Conn) ([]byte, error) { return conn.ReadFile(s.ctx, found.String()) })
}
