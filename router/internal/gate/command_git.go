package gate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"codehands/execclient"
	"codehands/policy/fault"
	"codehands/policy/gitrule"
)

const (
	gitSurveyTimeout = 10 * time.Second // a planted include can be a pipe that never opens
	maxHooks         = 64
	maxHookBytes     = 1 << 20
)

// judgeGit looks at what git would obey if the command ran outside the sandbox.
func (w *Workspace) judgeGit(ctx context.Context, l *launch, place gitrule.Place) (gitrule.Verdict, error) {
	// First, since such a job could change the config while it is being read.
	unprotected := w.jobsInStaleSandboxes(ctx)
	surveying, cancel := context.WithTimeout(ctx, gitSurveyTimeout)
	defer cancel()
	repo, err := l.surveyRepository(surveying)
	verdict := gitrule.Judge(l.checked.Words(), repo, place)
	if err != nil {
		verdict.Concerns = append(verdict.Concerns, "the repository could not be checked: "+err.Error())
	}
	if len(unprotected) > 0 {
		verdict.Concerns = append(verdict.Concerns, "these jobs began before git's config was last replaced, and can still write it: "+strings.Join(unprotected, ", "))
	}
	return verdict, ctx.Err()
}

func (w *Workspace) jobsInStaleSandboxes(ctx context.Context) (ids []string) {
	for _, job := range w.call.Jobs() {
		if job.State().Closed() {
			continue
		}
		if p := processOf(job); p != nil && p.workspace.site == w.site && p.lease.stale(ctx) {
			ids = append(ids, job.ID)
		}
	}
	return ids
}

// git runs one of the few git commands that execute nothing from the repository.
func (l *launch) git(ctx context.Context, args ...string) (execclient.Output, error) {
	return l.lease.Run(ctx, execclient.Command{Argv: append([]string{"git"}, args...), Dir: l.checked.Cwd(), Env: l.env})
}

func (l *launch) surveyRepository(ctx context.Context) (repo gitrule.Repository, err error) {
	settings, err := l.git(ctx, "config", "--list", "-z", "--show-scope", "--show-origin")
	if err != nil {
		return repo, err
	} else if settings.Err() != nil {
		return repo, settings.Err()
	}
	repo.Settings = gitrule.ParseSettings(string(settings.Stdout))
	// Without a work tree the last answer is missing, and outside a repository all are.
	found, err := l.git(ctx, "rev-parse", "--git-dir", "--git-common-dir", "--git-path", "hooks", "--show-toplevel")
	if err != nil || len(found.Stdout) == 0 {
		return repo, err
	}
	answers := strings.Split(strings.TrimSuffix(string(found.Stdout), "\n"), "\n")
	places := []*string{&repo.GitDir, &repo.CommonDir, &repo.HooksDir, &repo.WorkTree}
	if len(answers) != len(places) || found.Err() != nil {
		return repo, fault.New(fault.Failed, "git finds %q, which is no ordinary work tree", answers)
	}
	for i, answer := range answers {
		if *places[i], _, err = l.lease.Resolve(ctx, l.lease.Info.System.Join(l.checked.Cwd(), answer)); err != nil {
			return repo, err
		}
	}
	if repo.Hooks, err = l.hooks(ctx, repo.HooksDir); err != nil {
		return repo, err
	}
	repo.Submodules, err = l.submodules(ctx)
	return repo, err
}

func (l *launch) hooks(ctx context.Context, dir string) ([]gitrule.Hook, error) {
	entries, _ := l.lease.ReadDirectory(ctx, dir) // with no folder there are no hooks
	entries = slices.DeleteFunc(entries, func(e execclient.Entry) bool { return !e.IsFile || strings.Contains(e.Name, ".") })
	if len(entries) > maxHooks {
		return nil, fmt.Errorf("%s holds more than %d hooks", dir, maxHooks)
	}
	slices.SortFunc(entries, func(a, b execclient.Entry) int { return strings.Compare(a.Name, b.Name) })
	hooks := make([]gitrule.Hook, len(entries))
	for i, entry := range entries {
		path, err := l.lease.Canonicalize(ctx, dir+"/"+entry.Name)
		if err != nil {
			return nil, err
		}
		if found, _ := l.lease.Metadata(ctx, path); found.Size > maxHookBytes {
			return nil, fmt.Errorf("the hook %s is too large to show", path)
		}
		hooks[i] = gitrule.Hook{Name: strings.ToLower(entry.Name), Path: path}
		if hooks[i].Content, err = l.lease.ReadFile(ctx, path); err != nil {
			return nil, err
		}
	}
	return hooks, nil
}

func (l *launch) submodules(ctx context.Context) (paths []string, err error) {
	index, err := l.git(ctx, "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "protocol.allow=never",
		"ls-files", "-z", "--stage", "--full-name", ":/")
	if err != nil {
		return nil, err
	}
	for entry := range strings.SplitSeq(string(index.Stdout), "\x00") {
		if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			paths = append(paths, path)
		}
	}
	return paths, index.Err()
}
