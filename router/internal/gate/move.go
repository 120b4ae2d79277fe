package gate

import (
	"context"
	"path"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// Move moves a file, a link or a folder.
func (w *Workspace) Move(ctx context.Context, path string, to Destination) (source, destination policy.Path, err error) {
	defer w.record("move", path+" -> "+to.Path, &err)
	ctx, cancel := untilDone(ctx)
	defer cancel()
	from, err := w.findExisting(ctx, path, policy.Unlink)
	if err != nil {
		return from.Path, destination, err
	}
	if to.Workspace.site != w.site {
		if destination, err = w.copy(ctx, from, to); err == nil {
			err = w.lockedStep(ctx, []policy.Path{from.Path}, func(ctx context.Context) error { return w.unlink(ctx, from, true) })
		}
		return from.Path, destination, err
	}
	onto, err := to.find(ctx, from.IsDirectory, policy.Unlink)
	switch {
	case fault.Is(err, policy.ProtectedPath) && to.isRoot(ctx):
		err = fault.New(fault.AlreadyExists, "%s is the workspace's own folder; give the full new path, name included", to.Path)
	case fault.Is(err, fault.AlreadyExists) && differInCaseOnly(from, onto) && !w.listsExactly(ctx, onto):
		err = nil // the disk ignores case, so what seems to be in the way is the source
	case err == nil && from.Overlaps(onto.Path) && !differInCaseOnly(from, onto), err == nil && from.IsSymlink && w.leadsTo(ctx, from, onto):
		err = intoItself(from, onto)
	case err == nil && onto.IsDirectory:
		err = fault.New(fault.AlreadyExists, "the folder %s exists; remove it first, or give the full new path, name included", onto.Path)
	}
	if err == nil {
		err = to.change(ctx, onto, nil, []policy.Path{from.Path}, func(ctx context.Context, l *lease) error { return l.rename(ctx, from.String(), onto.String()) })
	}
	return from.Path, onto.Path, err
}

func (d Destination) isRoot(ctx context.Context) bool {
	resolved, err := d.Workspace.Resolve(ctx, d.Path)
	return err == nil && resolved.Rel() == "."
}

func (w *Workspace) leadsTo(ctx context.Context, link, file target) bool {
	resolved, err := w.Resolve(ctx, link.String())
	return err == nil && resolved == file.Path
}

// listsExactly reports whether the folder holds a name of exactly that spelling.
func (w *Workspace) listsExactly(ctx context.Context, t target) bool {
	entries, err := w.entries(ctx, w.System().Parent(t.String()))
	return lists(entries, path.Base(t.String())) || err != nil || t.IsSymlink
}

// rename is a process, as exec-server has no call for it. A link in the way is
// replaced: left to itself, mv would move into the folder that the link leads to.
func (l *lease) rename(ctx context.Context, from, to string) error {
	var command execclient.Command
	switch l.Info.System {
	case policy.Linux:
		return l.mustRun(ctx, execclient.SystemCommand("mv", "-fT", "--", from, to))
	case policy.Windows:
		command = l.ownCommand(l.Info.CodexRoot, "powershell", "-NoProfile", "-Command", "Move-Item -Force -LiteralPath $env:FROM -Destination $env:TO")
	default:
		command = execclient.SystemCommand("sh", "-c", `[ ! -L "$TO" ] || rm -f -- "$TO"; exec mv -f -- "$FROM" "$TO"`)
	}
	command.Env = command.Env.With(policy.Env{"FROM": from, "TO": to})
	return l.mustRun(ctx, command)
}
