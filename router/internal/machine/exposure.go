package machine

import (
	"cmp"
	"context"
	"slices"

	"codehands/policy"
)

// exposure gathers what a sandbox may see beyond its workspace.
type exposure struct {
	*survey
	mounts []policy.Mount
	links  []policy.Link
	env    policy.Env // variables that lead version managers to their real folders
}

func (e *exposure) add(found place, access policy.Access) {
	e.mounts = append(e.mounts, policy.Mount{Path: found.path, Access: access})
	e.links = append(e.links, found.links...)
}

// share makes a path readable if it exists, is less than the whole home, and no
// command could have redirected it.
func (e *exposure) share(ctx context.Context, spelling string) (place, bool) {
	if spelling == "" {
		return place{}, false
	}
	found, trusted := e.trusted(ctx, spelling)
	if !trusted || e.System.Contains(found.path, e.Home) {
		return place{}, false
	}
	e.add(found, policy.Readable)
	return found, true
}

// grant adds the folders that the owner listed, which may be other workspaces.
func (e *exposure) grant(ctx context.Context, spellings []string, access policy.Access) {
	for _, spelling := range spellings {
		if found, err := e.find(ctx, spelling); err == nil && found.exists() && !e.escapes(found) {
			e.add(found, access)
		}
	}
}

func (e *exposure) hideSystemSecrets(ctx context.Context) {
	lookups, _ := e.conn.MetadataBatch(ctx, policy.SystemSecrets, false)
	for i, lookup := range lookups {
		if lookup.IsFile {
			e.add(place{path: policy.SystemSecrets[i]}, policy.HiddenFile)
		} else if lookup.IsDirectory {
			e.add(place{path: policy.SystemSecrets[i]}, policy.HiddenDir)
		}
	}
}

func (e *exposure) shareToolchains(ctx context.Context, login *Login) {
	for _, toolchain := range policy.Toolchains {
		if found, shared := e.share(ctx, cmp.Or(login.Env[toolchain.Variable], toolchain.Folder)); shared && toolchain.Variable != "" {
			e.env[toolchain.Variable] = found.path
		}
	}
	e.share(ctx, login.goRoot)
	for _, certificates := range login.Env.Only(policy.CertificateVariables...) {
		e.share(ctx, certificates)
	}
	for _, folder := range e.System.SplitPath(login.TrustedPath) {
		if slices.Contains([]string{"/bin", "/sbin", "/usr/bin", "/usr/sbin"}, folder) {
			continue // hundreds of links, all within the system
		}
		if found, shared := e.share(ctx, folder); shared {
			e.shareLinkTargets(ctx, found.path)
		}
	}
}

// shareLinkTargets shares the programs that the links in a PATH folder lead to.
func (e *exposure) shareLinkTargets(ctx context.Context, folder string) {
	entries, _ := e.conn.ReadDirectory(ctx, folder)
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = folder + "/" + entry.Name
	}
	lookups, _ := e.conn.MetadataBatch(ctx, paths, true)
	for i, lookup := range lookups {
		if !lookup.IsSymlink || !lookup.IsFile {
			continue
		}
		// Following a link step by step costs a process, and most lead nowhere new.
		if target, err := e.conn.Canonicalize(ctx, paths[i]); err != nil || e.covers(target) {
			continue
		}
		if found, trusted := e.trusted(ctx, paths[i]); trusted {
			found.path = policy.ProgramFiles(found.path)
			e.add(found, policy.Readable)
		}
	}
}

func (e *exposure) covers(path string) bool {
	_, exposed := policy.Profile{Mounts: e.mounts}.Enclosing(e.System, path)
	return exposed
}
