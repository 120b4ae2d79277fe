package gate

import (
	"context"
	"os"
	"time"

	"codehands/execclient"
	"codehands/patchhelper"
	"codehands/policy"
	"codehands/router/internal/secrets"
)

// clockTick is how long a file can change again and keep its time.
const clockTick = 10 * time.Millisecond

// envTree lets a secrets.Watch see a workspace. On this machine it looks at
// names and times directly, which is a hundred times cheaper than asking.
type envTree struct{ w *Workspace }

func (t envTree) Root() string { return t.w.Root() }

func (t envTree) Remote() bool { return t.w.settings.Machine != "" }

func (t envTree) Hides(path string) bool { return t.w.Hides(t.w.relative(path)) }

// Search needs no sandbox: rg follows no link, and the names are only ever checked and read.
func (t envTree) Search(globs []string) (files []string) {
	const patience = 2 * time.Minute
	ctx, cancel := context.WithTimeout(t.w.site.life, patience)
	defer cancel()
	found, _ := onServer(ctx, t.w.site.host.Conn, func(conn *execclient.Conn) (execclient.Output, error) { // the next search asks again
		argv := []string{conn.Info.Ripgrep(), "--no-config", "--files", "--hidden", "--no-ignore", "--no-messages", "--null", "--path-separator=/"}
		for _, glob := range globs {
			argv = append(argv, "--glob="+glob)
		}
		return conn.Run(ctx, execclient.Command{Argv: argv, Dir: t.Root()})
	})
	for _, rel := range printedPaths(found) {
		files = append(files, t.Root()+"/"+rel)
	}
	return files
}

func (t envTree) askExecutor[T any](ask func(context.Context, *execclient.Conn) (T, error)) T {
	const patience = 10 * time.Second
	ctx, cancel := context.WithTimeout(t.w.site.life, patience)
	defer cancel()
	answer, _ := t.w.onFiles(ctx, func(conn *execclient.Conn) (T, error) { return ask(ctx, conn) }) // the next refresh asks again
	return answer
}

func (t envTree) Stamps(paths []string) []secrets.Stamp {
	var stamps []secrets.Stamp
	if !t.Remote() {
		for _, path := range paths {
			stamps = append(stamps, localStamp(path))
		}
		return stamps
	}
	for _, found := range t.askExecutor(func(ctx context.Context, conn *execclient.Conn) ([]execclient.Lookup, error) {
		return conn.MetadataBatch(ctx, paths, true)
	}) {
		if found.IsDirectory && found.IsSymlink {
			found = execclient.Lookup{}
		}
		stamps = append(stamps, secrets.Stamp{Size: found.Size, Modified: found.ModifiedAtMs})
	}
	return stamps
}

func localStamp(path string) secrets.Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return secrets.Stamp{}
	}
	modified := info.ModTime()
	if time.Since(modified).Abs() < clockTick {
		modified = time.Now()
	}
	return secrets.Stamp{Size: info.Size(), Modified: modified.UnixNano()}
}

func (t envTree) List(folder string) (files, folders []string) {
	add := func(name string, isFolder bool) {
		if isFolder {
			folders = append(folders, name)
		} else {
			files = append(files, name)
		}
	}
	if t.Remote() {
		for _, entry := range t.askExecutor(func(ctx context.Context, conn *execclient.Conn) ([]Entry, error) {
			return conn.ReadDirectory(ctx, folder)
		}) {
			add(entry.Name, entry.IsDirectory)
		}
		return files, folders
	}
	entries, _ := os.ReadDir(folder) // what cannot be listed cannot be shown either
	for _, entry := range entries {
		add(entry.Name(), entry.IsDir())
	}
	return files, folders
}

func (t envTree) Read(file string) []byte {
	return t.askExecutor(func(ctx context.Context, conn *execclient.Conn) ([]byte, error) {
		found, err := t.w.find(ctx, file, policy.Read)
		if !conn.Alive() || ctx.Err() != nil {
			return nil, err
		} else if err != nil || !found.IsFile {
			return []byte{}, nil // not the workspace's to read, so not worth another try
		}
		raw, err := conn.ReadFile(ctx, found.String())
		text, _ := patchhelper.Text(raw)
		return text, err
	})
}
