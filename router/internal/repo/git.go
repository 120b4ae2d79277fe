package repo

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
)

var errNoRepository = errors.New("not in a git repository")

// gitInspection runs git so that nothing in a repository's config is executed:
// no monitor, hook, signature check or fetch, nor the given filters.
func gitInspection(dir policy.Path, filters []string, args ...string) gate.Inspection {
	env := policy.Env{"LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
	// A filter's name may hold "=", which -c cannot carry.
	for i, key := range filters {
		env["GIT_CONFIG_KEY_"+strconv.Itoa(i)], env["GIT_CONFIG_VALUE_"+strconv.Itoa(i)] = key, ""
		env["GIT_CONFIG_COUNT"] = strconv.Itoa(i + 1)
	}
	return gate.Inspection{Program: gate.Git, Dir: dir, Env: env, Args: append([]string{
		"-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "safe.bareRepository=explicit",
		"-c", "log.showSignature=false", "-c", "status.relativePaths=true", "-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=false",
	}, args...)}
}

// git runs git in a query's folder, or else in the nearest one above its path.
type git struct {
	Query
	dir      policy.Path
	pathspec string
	filters  []string   // config keys to blank
	wider    []fileDiff // the diff with more context, once it was needed
}

func newGit(ctx context.Context, q Query) (*git, error) {
	g := &git{Query: q, dir: q.Path, pathspec: "."}
	for found := q.Metadata; !found.IsDirectory && g.dir.Rel() != "."; {
		var err error
		if g.dir, found, err = q.Workspace.Stat(ctx, q.Workspace.System().Parent(g.dir.String())); err != nil && !fault.Is(err, fault.NotFound) {
			return nil, err
		}
		g.pathspec = ":(literal)" + strings.TrimPrefix(q.Path.Rel(), g.dir.Rel()+"/")
	}
	// In a sandbox a filter can do no more than any command, and asking costs a process.
	if sandboxed, err := q.Workspace.Sandboxed(ctx); err != nil || sandboxed {
		return g, err
	}
	return g, g.disarm(ctx)
}

// disarm finds the filters that git would run to compare files.
func (g *git) disarm(ctx context.Context) error {
	var filters []string
	exit, err := g.Workspace.Inspect(ctx, gitInspection(g.dir, nil, "config", "--null", "--name-only", "--get-regexp", `^filter\.`),
		each(0, func(key []byte) { filters = append(filters, string(key)) }))
	if err != nil || len(filters) == 0 && exit.Code <= 1 {
		return err
	}
	// Go on only if the blanks really take: an old git ignores them, and so does any for a name that is not UTF-8.
	g.filters = filters
	armed := map[string]bool{}
	err = g.run(ctx, each(0, func(setting []byte) {
		key, value, _ := bytes.Cut(setting, []byte("\n"))
		if armed[string(key)] = true; len(value) == 0 {
			delete(armed, string(key))
		}
	}), "config", "--null", "--get-regexp", `^filter\.`)
	if err == nil && len(armed) > 0 {
		return gitFailure("its filters cannot be turned off, and there is no sandbox to run them in; git 2.31 or later can")
	}
	return err
}

// GitFailed is the code for a repository that git cannot read.
const GitFailed fault.Code = "GIT_FAILED"

func gitFailure(cause string) error {
	return fault.New(GitFailed, "git cannot read this repository: %s; run git status to see more", cause)
}

func (g *git) run(ctx context.Context, stdout io.Writer, args ...string) error {
	exit, err := g.Workspace.Inspect(ctx, gitInspection(g.dir, g.filters, args...), stdout)
	switch {
	case err != nil || exit.Code == 0:
		return err
	case strings.Contains(exit.Stderr, "not a git repository"):
		return errNoRepository
	}
	return gitFailure(firstLine(exit.Stderr))
}

// rel turns a path that git printed, perhaps quoted, into a workspace-relative one.
func (g *git) rel(printed string) string { return g.join(unquote(printed)) }

func (g *git) join(name string) string { return path.Join(g.dir.Rel(), name) }

func unquote(printed string) string {
	if unquoted, err := strconv.Unquote(printed); err == nil && printed[0] == '"' {
		return unquoted
	}
	return printed
}
