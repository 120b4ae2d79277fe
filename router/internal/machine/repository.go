package machine

import (
	"context"
	"path"
	"slices"
	"strings"

	"codehands/execclient"
	"codehands/policy"
)

// repository is a workspace's git folders as they were when its sandbox started.
type repository struct {
	mounts []policy.Mount
	// watched are the paths whose replacement calls for a new sandbox, since a
	// mount stays with the file that was replaced.
	watched []string
	stamps  []execclient.Metadata
	// worktree is a linked worktree's own folder within the shared git folder.
	worktree string
	// worktreeLists are the folders in which commands could prune the owner's other worktrees.
	worktreeLists []string
}

func (s *survey) findRepository(ctx context.Context, scope policy.Scope) (repository, error) {
	gitDir, worktree, watched := s.gitFolders(ctx, scope.Root)
	repo := repository{worktree: worktree}
	err := s.protect(ctx, &repo, gitDir, watched, !scope.ReadOnly)
	return repo, err
}

// gitFolders returns a work tree's git folder, or "", a linked worktree's own, and the paths to watch, its .git first.
func (s *survey) gitFolders(ctx context.Context, top string) (gitDir, worktree string, watched []string) {
	dotGit := top + "/.git"
	gitDir = dotGit
	if found, _ := s.conn.Metadata(ctx, dotGit); found.IsFile {
		if gitDir, worktree = s.linkedGitDir(ctx, top); gitDir == "" {
			return "", "", []string{dotGit}
		}
	}
	return gitDir, worktree, slices.Compact([]string{dotGit, gitDir, gitDir + "/hooks", gitDir + "/config", gitDir + "/config.worktree"})
}

// protect adds paths to those that a repository watches. Those that exist are locked, apart from the git folder itself.
func (s *survey) protect(ctx context.Context, repo *repository, gitDir string, paths []string, writable bool) error {
	if writable && gitDir != "" {
		if s.System == policy.Linux { // only there can a sandbox show stand-ins
			repo.worktreeLists = append(repo.worktreeLists, gitDir+"/worktrees")
		}
		if config, _ := s.conn.Metadata(ctx, gitDir+"/config"); config.IsFile {
			_ = s.conn.CreateDirectory(ctx, gitDir+"/hooks", false) // only what exists can be locked
		}
	}
	stamps, err := repo.watch(ctx, s.conn, paths)
	for i, found := range stamps {
		mount := policy.Mount{Path: paths[i], Access: policy.Locked, Contested: true}
		if mount.Path == gitDir {
			mount.Access = policy.Writable
		}
		if found.IsFile || found.IsDirectory {
			repo.mounts = append(repo.mounts, mount)
		}
	}
	return err
}

func (r *repository) watch(ctx context.Context, conn *execclient.Conn, paths []string) ([]execclient.Metadata, error) {
	stamps, err := stamp(ctx, conn, paths)
	r.watched, r.stamps = append(r.watched, paths...), append(r.stamps, stamps...)
	return stamps, err
}

// stamp identifies the files at paths, as well as exec-server allows: it tells no inode.
func stamp(ctx context.Context, conn *execclient.Conn, paths []string) ([]execclient.Metadata, error) {
	lookups, err := conn.MetadataBatch(ctx, paths, false)
	stamps := make([]execclient.Metadata, len(lookups))
	for i, lookup := range lookups {
		stamps[i] = lookup.Metadata
		if lookup.IsDirectory && (path.Base(paths[i]) != "hooks" || lookup.CreatedAtMs != 0) {
			stamps[i].ModifiedAtMs, stamps[i].Size = 0, 0 // these change with every file inside
		}
	}
	return stamps, err
}

// linkedGitDir returns the shared git folder of a linked worktree or a
// submodule, or "", and the worktree's own. A command can write a .git file that
// names any folder, so that folder must name this workspace in return.
func (s *survey) linkedGitDir(ctx context.Context, root string) (gitDir, worktree string) {
	own := s.pathIn(ctx, root+"/.git", "gitdir:")
	switch shared := s.System.Parent(s.System.Parent(own)); {
	case own == "" || own == root:
		return "", ""
	case s.System.Contains(root, own), s.pathIn(ctx, own+"/config", "worktree =") == root:
		return own, ""
	case path.Base(s.System.Parent(own)) == "worktrees" && s.pathIn(ctx, own+"/gitdir", "") == root+"/.git":
		if head, _ := s.conn.Metadata(ctx, shared+"/HEAD"); head.IsFile {
			return shared, own
		}
	}
	return "", ""
}

// pathIn returns the real path named by a file's first line that starts with prefix.
func (s *survey) pathIn(ctx context.Context, file, prefix string) (resolved string) {
	if named := s.valueIn(ctx, file, prefix); named != "" {
		resolved, _ = s.conn.Canonicalize(ctx, s.System.Join(s.System.Parent(file), named))
	}
	return resolved
}

// valueIn returns the rest of a file's first line that starts with prefix.
func (s *survey) valueIn(ctx context.Context, file, prefix string) string {
	if found, _ := s.conn.Metadata(ctx, file); found.Size > 1<<20 {
		return ""
	}
	text, _ := s.conn.ReadFile(ctx, file)
	for line := range strings.Lines(string(text)) {
		if named, ok := strings.CutPrefix(strings.TrimSpace(line), prefix); ok {
			return strings.TrimSpace(named)
		}
	}
	return ""
}
