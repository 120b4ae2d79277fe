package machine

import (
	"cmp"
	"context"
	"path"
	"slices"

	"codehands/execclient"
	"codehands/policy"
)

// worktreeStandIns returns a link to nowhere for the .git file of each linked worktree that the lists name.
// Where that file is missing, `git worktree prune` deletes the worktree's index and HEAD.
func (s *survey) worktreeStandIns(ctx context.Context, lists []string) (links []policy.Link) {
	for _, entry := range worktreeEntries(ctx, s.conn, lists) {
		// A command can write any path there, so the worktree must name this repository in return.
		if dotGit := s.pathIn(ctx, entry+"/gitdir", ""); path.Base(dotGit) == ".git" {
			if _, own := s.linkedGitDir(ctx, s.System.Parent(dotGit)); own == entry {
				links = append(links, policy.Link{Path: dotGit, Target: "hidden-by-the-sandbox"})
			}
		}
	}
	return links
}

func worktreeEntries(ctx context.Context, conn *execclient.Conn, lists []string) (entries []string) {
	for _, list := range lists {
		found, _ := conn.ReadDirectory(ctx, list)
		for _, entry := range found {
			entries = append(entries, list+"/"+entry.Name)
		}
	}
	return entries
}

// lacksStandIn reports a worktree that was added or moved out of sight since the sandbox started.
func (b *Sandbox) lacksStandIn(ctx context.Context, conn *execclient.Conn) (bool, error) {
	var records []string
	for _, entry := range worktreeEntries(ctx, conn, b.repository.worktreeLists) {
		records = append(records, entry+"/gitdir", entry+"/locked") // git holds the lock until a new one is whole
	}
	stamps, err := stamp(ctx, conn, records)
	if checked := b.checkedWorktrees.Load(); err != nil || checked != nil && slices.Equal(stamps, *checked) {
		return false, err
	}
	s, err := b.machine.survey(ctx)
	if err != nil {
		return false, err
	}
	for _, link := range s.worktreeStandIns(ctx, b.repository.worktreeLists) {
		if b.Profile.Lacks(s.System, link) {
			return true, nil
		}
	}
	if err := cmp.Or(ctx.Err(), s.intact()); err != nil { // the look-ups may have missed one
		return false, err
	}
	b.checkedWorktrees.Store(&stamps)
	return false, nil
}
