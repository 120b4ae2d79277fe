package gate

import (
	"context"
	"io"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"codehands/policy"
	"codehands/router/internal/secrets"
)

// One masker serves all workspaces, so that a secret stays hidden wherever it turns up.
type gateSecrets struct {
	maskingKey secrets.Key
	masker     *secrets.Masker
	envAlarm   secrets.Alarm
}

type siteSecrets struct {
	envFiles    secrets.Watch
	learntTerms atomic.Pointer[terms]
	// learntUpTo is a file's time, by its machine's clock, at which all .env files were known.
	learntUpTo atomic.Int64
}

func (g *Gate) openSecrets() (err error) {
	context.AfterFunc(g.life, g.envAlarm.Close)
	if g.maskingKey, err = secrets.LoadKey(g.options.State); err == nil {
		g.masker, err = secrets.Open(g.options.State, g.maskingKey)
	}
	return err
}

// prepareSecrets finds the first workspace's .env files, so that its first call need not wait.
func (g *Gate) prepareSecrets(ctx context.Context) {
	if call := g.Begin(Caller{}, ""); len(call.world.sites) > 0 {
		call.learnIfLocal(ctx, call.world.sites[0])
	}
}

// learnIfLocal learns a site's secrets without counting as a visit to it.
func (c *Call) learnIfLocal(ctx context.Context, site *site) {
	if terms := site.terms.Load(); terms.Machine == "" {
		if scope, err := terms.scope.Get(ctx); err == nil {
			(&Workspace{call: c, site: site, settings: terms.Workspace, scope: scope}).Masker()
		}
	}
}

// Masker returns a masker that knows the workspace's .env files as they are
// now, so ask for it after getting the text to mask. It may call the executor.
func (w *Workspace) Masker() *secrets.Masker { return w.maskerWith(nil) }

// maskerWith is Masker, with files that count even in a folder that is not searched.
func (w *Workspace) maskerWith(envFiles []string) *secrets.Masker {
	return w.learn(secrets.Need{AsOf: time.Now(), Whole: true, Files: envFiles})
}

// envFilesIn returns the workspace's .env files that a command names.
func (w *Workspace) envFilesIn(command, cwd string) (files []string) {
	for _, name := range secrets.EnvFilesIn(command) {
		if file := w.System().Join(cwd, name); w.System().Contains(w.Root(), file) {
			files = append(files, file)
		}
	}
	return files
}

// MaskerFor is Masker for a file's text. It spares another machine the look at
// its folders if no .env file that is as old as this file can be unknown.
func (w *Workspace) MaskerFor(file *Reader) *secrets.Masker {
	if file.ModifiedAtMs <= w.site.learntUpTo.Load() {
		return w.learn(secrets.Need{})
	}
	settled := time.Since(time.UnixMilli(file.ModifiedAtMs)) > clockTick
	masker := w.learn(secrets.Need{AsOf: time.Now()})
	if settled {
		w.site.learntUpTo.Store(file.ModifiedAtMs)
	}
	return masker
}

// learnBeforeChange learns the .env files among paths, whose values may live on in a copy or under another name.
func (w *Workspace) learnBeforeChange(paths []policy.Path) {
	var files []string
	for _, path := range paths {
		if secrets.IsEnvFile(path.String()) {
			files = append(files, path.String())
		}
	}
	if len(files) > 0 {
		w.learn(secrets.Need{AsOf: time.Now(), Files: files})
	}
}

// LearnSecrets makes sure that names and errors, which Call masks, meet a masker that knows the workspace.
func (w *Workspace) LearnSecrets() { w.learn(secrets.Need{}) }

func (w *Workspace) learn(need secrets.Need) *secrets.Masker {
	site, gate := w.site, w.call.gate
	if terms := site.terms.Load(); site.learntTerms.Load() != terms {
		gate.masker.LearnVariables(terms.Env)
		site.learntTerms.Store(terms)
	}
	site.envFiles.Refresh(gate.masker, envTree{w}, &gate.envAlarm, need)
	return gate.masker
}

// HoldsSecret reports whether text has anything to mask.
func (c *Call) HoldsSecret(text []byte) bool { return c.gate.masker.Holds(text) }

// MaskName hides the secrets in a path, which still leads to its file. What is
// part of a workspace's own path stays, since every command needs that.
func (c *Call) MaskName(name string) string {
	return c.gate.masker.MaskName(name, func(secret string) bool {
		return slices.ContainsFunc(c.world.sites, func(s *site) bool { return strings.Contains(s.path, secret) })
	})
}

// Mask hides the secrets known so far in text that came from no file.
func (c *Call) Mask(text string) string { return c.gate.masker.MaskString(text) }

// maskForLog hides the secrets in a path, command or URL that the audit log is about to hold.
func (c *Call) maskForLog(subject string) string { return c.gate.masker.MaskArguments(subject) }

// Restore puts the secrets back into text that is about to replace current, the
// decoded and unmasked text of the file at path.
func (w *Workspace) Restore(ctx context.Context, path policy.Path, text, current []byte) ([]byte, error) {
	if !secrets.HasPlaceholder(text) {
		return text, nil
	}
	tracked := func(origin string) bool { return w.isTracked(ctx, origin) }
	return w.Masker().Restore(text, secrets.Destination{Path: path.String(), Current: current, Tracked: tracked})
}

func (w *Workspace) isTracked(ctx context.Context, file string) bool {
	if _, inside := w.System().Rel(w.Root(), file); !inside {
		return false
	}
	folder, err := w.Resolve(ctx, w.System().Parent(file))
	if err != nil {
		return false
	}
	args := []string{"-c", "core.fsmonitor=false", "--literal-pathspecs", "ls-files", "--error-unmatch", "--", file}
	exit, err := w.Inspect(ctx, Inspection{Program: Git, Args: args, Dir: folder}, io.Discard)
	return err == nil && exit.Code == 0
}
