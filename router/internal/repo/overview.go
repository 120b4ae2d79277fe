package repo

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"codehands/router/internal/gate"
	"codehands/router/internal/notes"
	"codehands/router/internal/secrets"
	"codehands/router/internal/skills"
	"codehands/router/internal/window"
)

const (
	maxTopLevel          = 200
	maxInstructionsChars = 16_000
	maxReadmeChars       = 2_000
)

// Overview is what a newcomer to a folder asks first.
type Overview struct {
	Branch           string         `json:"branch,omitzero" doc:"Absent outside git"`
	FileCount        *int           `json:"fileCount,omitzero" doc:"Files that are not ignored"`
	ChangedFileCount *int           `json:"changedFileCount,omitzero"`
	Status           []FileStatus   `json:"status,omitzero"`
	TopLevel         []Name         `json:"topLevel,omitzero"`
	RecentCommits    []Commit       `json:"recentCommits,omitempty"`
	InstructionsFile string         `json:"instructionsFile,omitzero"`
	Instructions     string         `json:"instructions,omitzero" doc:"AGENTS.md or CLAUDE.md, else the README's opening"`
	Skills           []skills.Skill `json:"skills,omitempty"`
	Notes            []notes.Note   `json:"notes,omitempty" doc:"Open task notes"`
}

// Name is an entry of the folder.
type Name struct {
	Name string `json:"name"`
	Type string `json:"type" enum:"file,directory,symlink"`
}

func (n Name) weight() int { return window.Weight(n.Name) + len(`{"name":"","type":"directory"},`) }

// survey gathers an overview's parts, all at once.
type survey struct {
	Query
	Overview
	status       status
	instructions window.Page
	gitFault     error // why there is no status, if that needs saying
	hidden       gate.HiddenRepository
}

// Overview describes a folder. The page is of its status.
func (q Query) Overview(ctx context.Context) (Overview, Page, error) {
	if err := q.requireFolder(); err != nil {
		return Overview{}, Page{}, err
	}
	s := survey{Query: q}
	var group errgroup.Group
	group.Go(func() error { return s.readFiles(ctx) })
	group.Go(func() error { return s.readTopLevel(ctx) })
	group.Go(func() (err error) {
		s.Skills = q.Workspace.Skills(ctx)
		s.Notes, err = q.Workspace.Notes(false)
		return err
	})
	if err := group.Wait(); err != nil {
		return Overview{}, Page{}, err
	}
	page := s.cut()
	return s.Overview, page, nil
}

func (s *survey) readFiles(ctx context.Context) error {
	if err := s.readRepository(ctx); ctx.Err() != nil {
		return err
	} else if err != nil {
		if s.status = (status{}); !errors.Is(err, errNoRepository) {
			s.gitFault = err
		} else if s.hidden, err = s.Workspace.HiddenRepository(ctx); err != nil {
			return err
		}
		s.Branch = s.hidden.Branch
	} else if *s.FileCount > 0 && !s.IncludeIgnored {
		return nil
	}
	// Git cannot count these files, or counts none, perhaps because the folder is ignored.
	q, err := s.reachingIn(ctx)
	if err != nil {
		return err
	}
	r, err := newRipgrep(ctx, q)
	if err != nil {
		return err
	}
	s.FileCount = new(0)
	return r.list(ctx, []string{"--files"}, func(string) { *s.FileCount++ })
}

func (s *survey) readRepository(ctx context.Context) error {
	g, err := newGit(ctx, s.Query)
	if err != nil {
		return err
	}
	var index indexed
	var group errgroup.Group
	group.Go(func() (err error) {
		index, err = g.readIndex(ctx)
		return err
	})
	s.status, err = g.status(ctx)
	if err = cmp.Or(err, group.Wait()); err != nil {
		return err
	}
	s.Branch, s.FileCount = s.status.branch, new(index.files+s.status.unlisted)
	if s.status.head == "" {
		return nil
	}
	if len(index.commits) == 0 || !strings.HasPrefix(s.status.head, index.commits[0].Hash) {
		index.commits = g.log(ctx)
	}
	s.Cache.indexes.put(index.key, index)
	s.RecentCommits = g.masked(index.commits)
	return nil
}

func (s *survey) readTopLevel(ctx context.Context) error {
	_, entries, err := s.Workspace.List(ctx, s.Path.String())
	s.TopLevel = []Name{}
	for _, entry := range entries {
		switch {
		case entry.Name == ".git" || s.Workspace.Hides(path.Join(s.Path.Rel(), entry.Name)):
		case entry.IsSymlink:
			s.TopLevel = append(s.TopLevel, Name{entry.Name, gate.KindSymlink})
		case entry.IsDirectory:
			s.TopLevel = append(s.TopLevel, Name{entry.Name, gate.KindDirectory})
		case entry.IsFile:
			s.TopLevel = append(s.TopLevel, Name{entry.Name, gate.KindFile})
		}
	}
	for _, wanted := range []string{"AGENTS.md", "CLAUDE.md", "README.md", "README", "README.rst", "README.txt"} {
		i := slices.IndexFunc(s.TopLevel, func(n Name) bool { return n.Type == gate.KindFile && strings.EqualFold(n.Name, wanted) })
		if i >= 0 && s.readInstructions(ctx, s.TopLevel[i].Name) {
			break
		}
	}
	return err
}

// readInstructions reports whether the file holds any text that may be read.
func (s *survey) readInstructions(ctx context.Context, name string) bool {
	file := excerpts{query: s.Query, rel: path.Join(s.Path.Rel(), name)}
	defer file.close()
	if !file.open(ctx) || file.text.Encoding.IsBinary(file.text.Head) {
		return false
	}
	view := window.View{MaxChars: maxInstructionsChars, Margin: secrets.Margin, Claim: func(want int) int { return want }}
	view.Mask = func(text []byte, from, to int) []byte {
		return s.masker().MaskWindow(text, from, to, file.file.Path.String())
	}
	if strings.HasPrefix(strings.ToUpper(name), "README") {
		view.MaxChars = maxReadmeChars
	}
	page, err := file.text.Lines(1, 0, false, view)
	if err != nil || strings.TrimSpace(page.Content) == "" {
		return false
	}
	s.InstructionsFile, s.instructions = file.rel, page
	return true
}

// cut fits the overview into the response and says what it left out.
func (s *survey) cut() (page Page) {
	files, names := s.part(s.status.files), s.TopLevel[:min(len(s.TopLevel), maxTopLevel)]
	lines := slices.Collect(strings.Lines(s.instructions.Content))
	want := weighAll(files, FileStatus.weight) + weighAll(names, Name.weight) + window.Weight(s.instructions.Content)
	room, parts := budget{s.Claim(want)}, 1
	if room.left < want {
		parts = 2
	}
	shown, next := window.List(lines, 0, room.take(parts), window.Weight[string])
	if s.Instructions = strings.Join(shown, ""); next > 0 || len(lines) > 0 && !s.instructions.EOF {
		page.note("%s goes on; fs_readFile from line %d has the rest.", s.InstructionsFile, strings.Count(s.Instructions, "\n")+1)
	}
	if names, _ = window.List(names, 0, room.take(parts), Name.weight); len(names) < len(s.TopLevel) {
		page.note("topLevel shows %d of %d entries; fs_readDirectory has all.", len(names), len(s.TopLevel))
		s.TopLevel = names
	}
	s.Claim = room.take(1)
	s.Status, page.NextOffset = s.fit(files, len(s.status.files), FileStatus.weight)
	page.Total, s.ChangedFileCount = s.status.changed, new(s.status.changed)
	s.status.addNotes(&page)
	if s.gitFault != nil {
		page.note("No branch or status: %v.", s.gitFault)
	} else if s.hidden.Advice != "" {
		s.Status, s.ChangedFileCount = nil, nil // unknown, which is not none
		page.note("%s", s.hidden.Advice)
	}
	return page
}
