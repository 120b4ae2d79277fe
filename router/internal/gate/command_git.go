package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"codehands/execclient"
	"codehands/policy/fault"
	"codehands/policy/gitrule"
	"codehands/policy/guard"
)

const (
	gitSurveyTimeout = 10 * time.Second // a planted include can be a pipe that never opens
	maxHooks         = 64
	maxGitFileBytes  = 1 << 20
)

// judgeGit looks at what git would obey in each of its calls. The first is the
// command as a whole, which decides the pins.
func (w *Workspace) judgeGit(ctx context.Context, l *launch, calls []guard.Call, planted func(string) bool) (verdict gitrule.Verdict) {
	// First, since such a job could change the config while it is being read.
	unprotected := w.jobsInStaleSandboxes(ctx)
	ctx, cancel := context.WithTimeout(ctx, gitSurveyTimeout)
	defer cancel()
	repos := map[string]gitrule.Repository{}
	for i, call := range calls {
		if call.Dir == "" {
			verdict.Concern("git would run in a repository that the command chooses as it runs, so its hooks and config cannot be shown")
			continue
		}
		if _, surveyed := repos[call.Dir]; !surveyed {
			var err error
			if repos[call.Dir], err = (gitSurvey{l, call.Dir}).repository(ctx); err != nil {
				verdict.Concern("the repository in %s could not be checked: %v", call.Dir, err)
			}
		}
		judged := gitrule.Judge(call.Words, repos[call.Dir], gitrule.Place{System: w.System(), Root: w.Root(), Cwd: call.Dir, Planted: planted})
		if i == 0 {
			verdict.Pins, verdict.Everyday = judged.Pins, judged.Everyday
		}
		verdict.Merge(judged)
	}
	if len(unprotected) > 0 {
		verdict.Concern("these jobs began before git's config was last replaced, and can still write it: %s", strings.Join(unprotected, ", "))
	}
	return verdict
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

// gitSurvey reads what git finds from a folder, in a launch's environment.
type gitSurvey struct {
	*launch
	dir string
}

// git runs one of the few git commands that execute nothing from the repository.
func (s gitSurvey) git(ctx context.Context, args ...string) (string, error) {
	output, err := s.lease.Run(ctx, execclient.Command{Argv: append([]string{"git"}, args...), Dir: s.dir, Env: s.env})
	if err == nil {
		err = output.Err()
	}
	return string(output.Stdout), err
}

func (s gitSurvey) repository(ctx context.Context) (repo gitrule.Repository, err error) {
	settings, err := s.git(ctx, "config", "--list", "-z", "--show-scope", "--show-origin")
	if fault.Is(err, execclient.CommandNotFound) {
		return repo, errors.New("that folder does not exist yet, or git is not installed")
	} else if err != nil {
		return repo, err
	}
	repo.Settings = gitrule.ParseSettings(settings)
	// Without a work tree the last answer is missing, and outside a repository all are.
	found, err := s.git(ctx, "rev-parse", "--git-dir", "--git-common-dir", "--git-path", "hooks", "--show-toplevel")
	if found == "" {
		return repo, ctx.Err()
	}
	answers := strings.Split(strings.TrimSuffix(found, "\n"), "\n")
	places := []*string{&repo.GitDir, &repo.CommonDir, &repo.HooksDir, &repo.WorkTree}
	if len(answers) != len(places) || err != nil {
		return repo, fmt.Errorf("git finds %q, which is no ordinary work tree", answers)
	}
	for i, answer := range answers {
		if *places[i], _, err = s.lease.Resolve(ctx, s.lease.Info.System.Join(s.dir, answer)); err != nil {
			return repo, err
		}
	}
	if repo.Hooks, err = s.hooks(ctx, repo.HooksDir); err != nil {
		return repo, err
	}
	for path, content := range repo.StateFiles() {
		if _, *content, err = s.read(ctx, path); err != nil && !fault.Is(err, fault.NotFound) {
			return repo, err
		}
	}
	repo.Submodules, err = s.submodules(ctx)
	return repo, err
}

// read returns where a path really leads, and the file there.
func (s gitSurvey) read(ctx context.Context, path string) (target, content string, err error) {
	if target, err = s.lease.Canonicalize(ctx, path); err != nil {
		return "", "", err
	}
	if found, err := s.lease.Metadata(ctx, target); err != nil || !found.IsFile || found.Size > maxGitFileBytes {
		return "", "", fmt.Errorf("%s is too large to show, or no ordinary file", path)
	}
	text, err := s.lease.ReadFile(ctx, target)
	return target, string(text), err
}

func (s gitSurvey) hooks(ctx context.Context, dir string) (hooks []gitrule.Hook, err error) {
	entries, _ := s.lease.ReadDirectory(ctx, dir) // with no folder there are no hooks
	slices.SortFunc(entries, func(a, b execclient.Entry) int { return strings.Compare(a.Name, b.Name) })
	for _, entry := range entries {
		hook := gitrule.Hook{Name: strings.TrimSuffix(strings.ToLower(entry.Name), ".exe")}
		if !entry.IsFile || strings.Contains(hook.Name, ".") {
			continue
		} else if len(hooks) == maxHooks {
			return nil, fmt.Errorf("%s holds more than %d hooks", dir, maxHooks)
		}
		if hook.Path, hook.Content, err = s.read(ctx, dir+"/"+entry.Name); err != nil {
			return nil, err
		}
		hooks = append(hooks, hook)
	}
	return hooks, nil
}

// submodules includes untracked repositories, which `git add` would turn into submodules.
func (s gitSurvey) submodules(ctx context.Context) (paths []string, err error) {
	listed, err := s.git(ctx, "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null", "-c", "protocol.allow=never",
		"ls-files", "-z", "--stage", "--others", "--exclude-standard", "--full-name", ":/")
	for entry := range strings.SplitSeq(listed, "\x00") {
		if path, untracked := strings.CutSuffix(entry, "/"); untracked {
			paths = append(paths, path)
		} else if _, path, _ := strings.Cut(entry, "\t"); strings.HasPrefix(entry, "160000 ") {
			paths = append(paths, path)
		}
	}
	return paths, err
}
