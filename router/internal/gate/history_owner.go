package gate

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"codehands/policy/fault"
	"codehands/router/config"
	"codehands/router/internal/history"
)

// AsOwner does the work of one of the owner's commands in a workspace: the one
// with that name or path, else the one that holds the folder cwd, else the only
// one. A folder that was served for one run only still counts, if it has a history.
func (g *Gate) AsOwner(ctx context.Context, tool, name, cwd string, work func(*Workspace) error) (err error) {
	c := g.Begin(Caller{Credential: "owner", Client: "owner", Transport: "cli"}, tool)
	defer func() {
		if tool == history.UndoTool { // the owner's own looking is not worth a line in the log
			c.Finish(outcomeOf(err))
		}
	}()
	site, err := c.ownersSite(ctx, name, cwd)
	if err != nil {
		return err
	}
	if !slices.Contains(c.world.sites, site) {
		defer site.remove()
	}
	w, err := c.enter(ctx, site)
	if err != nil {
		return err
	}
	return work(w)
}

func (c *Call) ownersSite(ctx context.Context, name, cwd string) (*site, error) {
	folder := cwd
	if name != "" {
		if site, err := c.named(ctx, name); err == nil {
			return site, nil
		}
		if folder = name; !filepath.IsAbs(name) {
			folder = filepath.Join(cwd, name)
		}
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		if site := c.siteAbove(ctx, resolved); site != nil {
			return site, nil
		}
	}
	if name == "" && len(c.world.sites) == 1 {
		return c.world.sites[0], nil
	}
	return nil, fault.New(WorkspaceNotFound, "%s is not a workspace; go to one, or pass --workspace with %s",
		cmp.Or(name, cwd), strings.Join(append(c.workspaceNames(), "the path of a folder that was served before"), " or "))
}

// siteAbove returns the nearest workspace or folder with a history at or above folder.
func (c *Call) siteAbove(ctx context.Context, folder string) *site {
	local := c.world.hosts[""]
	for last := ""; folder != last; last, folder = folder, filepath.Dir(folder) {
		root := filepath.ToSlash(folder)
		if site, err := c.named(ctx, root); err == nil && site.host == local {
			return site
		}
		if history.Exists(c.gate.options.State.Path(historyFolder, archiveKey{root: root}.folder())) {
			settings := config.Workspace{Path: folder, Name: filepath.Base(folder)}
			site := c.gate.newSite(local, settings)
			site.configure(settings, c.Config())
			return site
		}
	}
	return nil
}
