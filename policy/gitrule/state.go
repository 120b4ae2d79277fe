package gitrule

import "strings"

// State holds the files in a git folder that can make git run a program,
// though they are neither config nor hooks.
type State struct{ Alternates, RebaseSteps, RebaseStrategy, PickOptions string }

// StateFiles maps the path of each such file to the field for its content.
func (r *Repository) StateFiles() map[string]*string {
	return map[string]*string{
		r.CommonDir + "/objects/info/alternates":   &r.Alternates,
		r.GitDir + "/rebase-merge/git-rebase-todo": &r.RebaseSteps,
		r.GitDir + "/rebase-merge/strategy":        &r.RebaseStrategy,
		r.GitDir + "/sequencer/opts":               &r.PickOptions,
	}
}

// judgeAlternates looks at the repositories that objects are borrowed from.
// To list their branches, a fetch starts git there, under their config.
func (v *Verdict) judgeAlternates(repo Repository, place Place) {
	for line := range strings.Lines(repo.Alternates) {
		if path := place.System.Join(repo.CommonDir+"/objects", strings.TrimSuffix(line, "\n")); place.Planted(path) {
			v.Unpinned = append(v.Unpinned, sentence("git borrows objects from %s, and may obey the config beside them", path))
			return
		}
	}
}

// judgeUnfinished looks at what continuing a rebase, cherry-pick or revert would run.
func (v *Verdict) judgeUnfinished(repo Repository) {
	for line := range strings.Lines(repo.RebaseSteps) {
		if step := strings.Fields(line); len(step) > 0 && (step[0] == "exec" || step[0] == "x") {
			v.Concern("an unfinished rebase would run: %s", strings.TrimSpace(line))
		}
	}
	if repo.RebaseStrategy != "" {
		v.Concern("an unfinished rebase would run the merge strategy %s", strings.TrimSpace(repo.RebaseStrategy))
	}
	if strings.Contains(strings.ToLower(repo.PickOptions), "strategy") {
		v.Concern("an unfinished cherry-pick or revert would run a merge strategy:\n%s", repo.PickOptions)
	}
}
