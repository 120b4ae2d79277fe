package gate

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/gitrule"
	"codehands/policy/guard"
	"codehands/router/approval"
)

// maxJudgedCalls bounds the look-ups for one command that leaves the sandbox.
const maxJudgedCalls = 100

func (w *Workspace) request(kind approval.Kind, subject string, details ...string) approval.Request {
	return approval.Request{Kind: kind, Workspace: w.settings.Name, Machine: w.settings.Machine, Subject: subject, Details: details}
}

// planLeaving decides on a command outside the sandbox: a rule covers it, or
// the owner is shown everything that bears on what it will run.
func (w *Workspace) planLeaving(ctx context.Context, l *launch) error {
	planted := w.plantedPaths(ctx, l.lease)
	l.env["PATH"] = w.System().JoinPath(slices.DeleteFunc(w.System().SplitPath(l.env["PATH"]), planted))
	if w.System() == policy.Windows {
		l.env["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
	}
	if l.helper != "" && planted(l.helper) {
		l.helper = ""
	}
	verdict, err := w.judgeLeaving(ctx, l, planted)
	if err != nil {
		return err
	}
	ruled := l.Stdin == "" && guard.MatchesRule(w.settings.AllowUnsandboxed, l.checked)
	if len(verdict.Concerns) == 0 && (ruled || verdict.Everyday) {
		maps.Copy(l.env, verdict.Pins)
		verdict.Unpinned = nil
	}
	if ruled && len(verdict.Concerns) == 0 {
		return nil
	} else if ruled {
		w.site.announce("A command matches allowUnsandboxed but still needs approval, because it could run a hook, a git setting " +
			"or a program that a sandboxed command can write. The approval shows the owner which.")
	}
	request := w.request(approval.Command, l.checked.String())
	request.Cwd, request.Details = l.checked.Cwd(), slices.Concat(l.details(), verdict.Concerns, verdict.Unpinned)
	if l.Stdin == "" && len(verdict.Concerns) == 0 {
		request.Rule, _ = guard.NarrowestRule(l.checked)
	}
	l.requests = []approval.Request{request}
	return nil
}

func (l *launch) details() []string {
	var details []string
	if l.lease.noSandbox != nil {
		details = append(details, "there is no sandbox: "+l.lease.noSandbox.Error())
	}
	env := l.checked.Env()
	for _, name := range slices.Sorted(maps.Keys(env)) {
		details = append(details, "env "+name+"="+env[name])
	}
	if l.Stdin != "" {
		details = append(details, "stdin:\n"+l.Stdin)
	}
	if len(l.Ports) > 0 {
		details = append(details, fmt.Sprint("ports ", l.Ports))
	}
	return details
}

func (w *Workspace) judgeLeaving(ctx context.Context, l *launch, planted func(string) bool) (verdict gitrule.Verdict, err error) {
	all := l.checked.Calls()
	calls := all[:min(len(all), maxJudgedCalls)]
	gitCalls := slices.DeleteFunc(slices.Clone(calls), func(call guard.Call) bool { return !gitrule.UsesGit(call.Words[0]) })
	if len(gitCalls) > 0 || mentionsGit(l.checked.String()) {
		whole := guard.Call{Words: l.checked.Words(), Dir: l.checked.Cwd()}
		verdict = w.judgeGit(ctx, l, append([]guard.Call{whole}, gitCalls...), planted)
	}
	for _, program := range l.plantedPrograms(ctx, calls, planted) {
		verdict.Concern("the program %s may be a file that sandboxed commands can write", program)
	}
	if len(all) > len(calls) {
		verdict.Concern("only its first %d commands were checked for files that sandboxed commands can write", maxJudgedCalls)
	}
	if !l.lease.Alive() {
		return verdict, execclient.ErrLost // the look-ups above took that for "not there"
	}
	return verdict, ctx.Err()
}

// mentionsGit also finds it where the guard sees only text, as in `python -c`.
func mentionsGit(text string) bool {
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()`'\"", r) }
	return slices.ContainsFunc(strings.FieldsFunc(text, isSeparator), gitrule.UsesGit)
}

func (l *launch) plantedPrograms(ctx context.Context, calls []guard.Call, planted func(string) bool) (names []string) {
	for _, call := range calls {
		name := call.Words[0]
		file := l.lookPath(ctx, name, cmp.Or(call.Dir, l.checked.Cwd()))
		if (file != "" && planted(file) || file == "" && strings.ContainsAny(name, `/\`)) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// plantedPaths returns a test of whether the commands of any workspace on the
// machine could have written a path. One that cannot be resolved counts as planted.
func (w *Workspace) plantedPaths(ctx context.Context, l *lease) func(path string) bool {
	var writable []string
	add := func(spellings ...string) {
		for _, spelling := range spellings {
			if resolved, err := l.Canonicalize(ctx, w.System().Clean(w.System().ExpandHome(spelling, w.scope.Home))); err == nil {
				writable = append(writable, resolved)
			}
		}
	}
	add(w.scope.Private...)
	if folders, known := w.site.folders.Known(); known {
		add(w.System().Parent(w.System().Parent(folders.Home))) // every sandbox's private folders
	}
	for _, other := range w.call.Config().Workspaces {
		if other.Machine == w.settings.Machine {
			add(append([]string{other.Path}, other.Sandbox.Writable...)...)
		}
	}
	inside := func(path string) bool {
		return !w.System().Contains(l.Info.CodexRoot, path) &&
			slices.ContainsFunc(writable, func(dir string) bool { return w.System().ContainsAnyCase(dir, path) })
	}
	return func(path string) bool {
		resolved, links, err := l.Resolve(ctx, path)
		return err != nil || inside(resolved) || slices.ContainsFunc(links, func(link policy.Link) bool { return inside(link.Path) })
	}
}
