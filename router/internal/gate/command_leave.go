package gate

import (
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

func (w *Workspace) request(kind approval.Kind, subject string) approval.Request {
	return approval.Request{Kind: kind, Workspace: w.settings.Name, Machine: w.settings.Machine, Subject: subject}
}

// planLeaving decides on a command outside the sandbox: a rule covers it, or
// the owner is shown everything that bears on what it will run.
func (w *Workspace) planLeaving(ctx context.Context, l *launch) error {
	planted := w.plantedPaths(ctx, l.lease)
	l.env["PATH"] = w.System().JoinPath(slices.DeleteFunc(w.System().SplitPath(l.env["PATH"]), planted))
	if w.System() == policy.Windows {
		l.env["NoDefaultCurrentDirectoryInExePath"] = "1"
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
	}
	if ruled && len(verdict.Concerns) == 0 {
		return nil
	} else if ruled {
		w.site.announce("A command matches allowUnsandboxed but still needs approval, because it could run a hook, a git setting " +
			"or a program that a sandboxed command can write. The approval shows the owner which.")
	}
	request := w.request(approval.Command, l.checked.String())
	request.Cwd, request.Details = l.checked.Cwd(), append(l.details(), verdict.Concerns...)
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
	words := l.checked.Words()
	mentioned := strings.FieldsFunc(l.checked.String(), func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(";&|()`'\"", r) })
	if slices.ContainsFunc(append(mentioned, words...), gitrule.UsesGit) {
		place := gitrule.Place{System: w.System(), Root: w.Root(), Cwd: l.checked.Cwd(), Planted: planted}
		if verdict, err = w.judgeGit(ctx, l, place); err != nil {
			return verdict, err
		}
	}
	if len(words) > 0 {
		if program := l.lookPath(ctx, words[0]); program != "" && planted(program) || program == "" && strings.ContainsAny(words[0], `/\`) {
			verdict.Concerns = append(verdict.Concerns, "the program "+words[0]+" is a file that sandboxed commands can write")
		}
	}
	if !l.lease.Alive() {
		return verdict, execclient.ErrLost // the look-ups above took that for "not there"
	}
	return verdict, nil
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
			slices.ContainsFunc(writable, func(dir string) bool { return w.System().Contains(dir, path) })
	}
	return func(path string) bool {
		resolved, links, err := l.Resolve(ctx, path)
		return err != nil || inside(resolved) || slices.ContainsFunc(links, func(link policy.Link) bool { return inside(link.Path) })
	}
}
