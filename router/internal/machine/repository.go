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
	// standIns keep git from taking the other worktrees for deleted.
	standIns []policy.Link
}

func (s *survey) findRepository(ctx context.Context, scope policy.Scope) (repository, error) {
	gitDir, worktree, watched := s.gitFolders(ctx, scope.Root)
	repo := repository{worktree: worktree, standIns: s.worktreeStandIns(ctx, gitDir)}
	err := s.protect(ctx, &repo, gitDir, watched, !scope.ReadOnly)
	return repo, err
}

// worktreeStandIns returns a link to nowhere for the .git file of each linked worktree.
// Where that file is missing, `git worktree prune` deletes the worktree's index and HEAD.
func (s *survey) worktreeStandIns(ctx context.Context, gitDir string) (links []policy.Link) {
	if gitDir == "" {
		return nil
	}
	entries, _ := s.conn.ReadDirectory(ctx, gitDir+"/worktrees")
	for _, entry := range entries {
		// A command can write any path there, so the worktree must name this repository in return.
		if dotGit := s.pathIn(ctx, gitDir+"/worktrees/"+entry.Name+"/gitdir", ""); path.Base(dotGit) == ".git" {
			if shared, _ := s.linkedGitDir(ctx, s.System.Parent(dotGit)); shared == gitDir {
				links = append(links, policy.Link{Path: dotGit, Target: "hidden-by-the-sandbox"})
			}
		}
	}
	return links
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

// carriedGitSettings decide who commits and what is committed. None holds a credential.
// Without the filter of Git LFS, git would commit whole files in place of their pointers.
const carriedGitSettings = `^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile)|pull\.(rebase|ff)|safe\.directory|filter\.lfs\.(clean|smudge|process|required))$`

// gitConfig returns a config file with the owner's identity as it applies in
// the workspace, and shares their ignore file so that `git add` leaves out the same files.
func (e *exposure) gitConfig(ctx context.Context, login *Login, root string) string {
	answer, _ := e.ask(ctx, login, root, "git", "config", "--global", "--includes", "--null", "--get-regexp", carriedGitSettings)
	ignoreFile := "~/.config/git/ignore"
	config := "[include]\npath = /etc/gitconfig\n"
	set := func(key, value string) {
		section, name, _ := strings.CutLast(key, ".")
		config += "[" + section + "]\n" + name + ` = "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + "\"\n"
	}
	set("gc.worktreePruneExpire", "never") // a worktree that the sandbox hides looks deleted
	for setting := range strings.SplitSeq(answer, "\x00") {
		if key, value, ok := strings.Cut(setting, "\n"); key == "core.excludesfile" {
			ignoreFile = value
		} else if ok {
			set(key, value)
		}
	}
	if found, shared := e.share(ctx, ignoreFile); shared {
		set("core.excludesfile", found.path)
	}
	return config
}
