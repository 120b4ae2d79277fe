package machine

import (
	"context"
	"slices"
	"strings"

	"codehands/policy"
	"codehands/policy/hint"
)

// findEnclosing looks for the repositories that the workspace is a subfolder of,
// and returns the nearest. Their git folders hold every other file of theirs, so
// nothing of them is added to the sandbox. But where the owner's grants let
// commands write there, hooks and config are locked as in the workspace's own.
func (s *survey) findEnclosing(ctx context.Context, scope policy.Scope, granted policy.Profile, repo *repository) (nearest hint.Repository, err error) {
	var dotGits []string
	// One that holds the home, as for dotfiles, cannot be granted.
	for dir := s.System.Parent(scope.Root); !s.System.Contains(dir, scope.Home) && dir != s.System.Parent(dir); dir = s.System.Parent(dir) {
		dotGits = append(dotGits, dir+"/.git")
	}
	lookups, err := s.conn.MetadataBatch(ctx, dotGits, false)
	for i, found := range lookups {
		if !found.IsDirectory && !found.IsFile {
			continue
		}
		top := s.System.Parent(dotGits[i])
		gitDir, _, watched := s.gitFolders(ctx, top)
		if head, _ := s.conn.Metadata(ctx, gitDir+"/HEAD"); nearest.Top == "" && gitDir != "" && head.IsFile {
			nearest = hint.Repository{Top: top, GitDir: gitDir, Workspace: scope.Spelling}
		}
		watched = slices.DeleteFunc(watched, func(path string) bool {
			around, exposed := granted.Enclosing(s.System, path)
			return !exposed || around.Access != policy.Writable || path == gitDir || slices.Contains(repo.watched, path)
		})
		if err := s.protect(ctx, repo, gitDir, watched, !scope.ReadOnly && slices.Contains(watched, gitDir+"/hooks")); err != nil {
			return nearest, err
		}
	}
	if own := repo.stamps[0]; own.IsDirectory || own.IsFile {
		return hint.Repository{}, err
	}
	return nearest, err
}

// EnclosingBranch returns the branch of the enclosing repository, or "". Its name
// is all that is read, and gives no file away.
func (b *Sandbox) EnclosingBranch(ctx context.Context) string {
	s, err := b.machine.survey(ctx)
	if err != nil {
		return ""
	}
	own := b.Enclosing.GitDir
	if _, worktree, _ := s.gitFolders(ctx, b.Enclosing.Top); worktree != "" {
		own = worktree
	}
	if branch := s.valueIn(ctx, own+"/HEAD", "ref: refs/heads/"); !strings.HasPrefix(branch, ".") { // with reftable it says ".invalid"
		return branch
	}
	return ""
}
