package gate

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"math"
	"path"
	"time"

	"codehands/policy"
)

// Receive stores all of content at the destination, with flat memory. Until it
// has all arrived the old file stays as it is, and the new one keeps its mode.
func (d Destination) Receive(ctx context.Context, content io.Reader) (_ policy.Path, size int64, err error) {
	w := d.Workspace
	defer w.record("write", d.Path, &err)
	onto, err := d.find(ctx, false, policy.Write)
	if err != nil {
		return onto.Path, 0, err
	}
	area, err := w.stage(ctx)
	if err != nil {
		return onto.Path, 0, err
	}
	defer area.discard()
	file := area.dir + "/content"
	if onto.IsFile { // copying is the executor's only way to set a mode
		if err := area.Copy(ctx, onto.String(), file); err != nil {
			return onto.Path, 0, err
		}
	}
	if size, err = area.write(ctx, file, content); err != nil {
		return onto.Path, size, err
	}
	return onto.Path, size, d.place(ctx, file, onto, false)
}

// Check returns the error that Receive would give before reading anything.
func (d Destination) Check(ctx context.Context) (policy.Path, error) {
	onto, err := d.find(ctx, false, policy.Write)
	return onto.Path, err
}

// staging is a scratch folder in a workspace's private temporary folder.
type staging struct {
	*lease
	dir string
}

func (w *Workspace) stage(ctx context.Context) (staging, error) {
	folders, err := w.site.folders.Get(ctx)
	if err != nil {
		return staging{}, err
	}
	conn, err := w.files(ctx)
	if err != nil {
		return staging{}, err
	}
	l, err := w.confined(ctx)
	if err != nil {
		return staging{}, err
	}
	// Refusing links opens every parent folder, which macOS's sandbox may not allow.
	area := staging{l, folders.Temp + "/staging-" + rand.Text()}
	if err = conn.CreateDirectory(ctx, area.dir, true); err != nil {
		l.release()
	}
	return area, err
}

func (s staging) discard() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	_ = s.RemoveTree(ctx, s.dir) // the next start of CodeHands clears what is left
	s.release()
}

func (s staging) write(ctx context.Context, file string, content io.Reader) (int64, error) {
	handle, err := s.Create(ctx, file)
	if err != nil {
		return 0, err
	}
	size, err := handle.WriteFrom(ctx, content)
	return size, errors.Join(err, handle.Close())
}

// ship carries a file or folder into another workspace's sandbox, which may be
// on another machine, as a tar archive so that modes and links survive. It
// returns where it arrived.
func (w *Workspace) ship(ctx context.Context, from target, to *Workspace) (arrived string, discard func(), err error) {
	out, err := w.stage(ctx)
	if err != nil {
		return "", nil, err
	}
	defer out.discard()
	name := "./" + path.Base(from.String())
	pack := out.ownCommand(w.System().Parent(from.String()), "tar", "-cf", out.dir+"/archive", name)
	pack.Env["COPYFILE_DISABLE"] = "1" // macOS would add a ._ file beside each
	if err := out.mustRun(ctx, pack); err != nil {
		return "", nil, err
	}
	archive, err := out.Open(ctx, out.dir+"/archive")
	if err != nil {
		return "", nil, err
	}
	defer archive.Close()
	in, err := to.stage(ctx)
	if err != nil {
		return "", nil, err
	}
	archiveCopy := in.dir + "/" + rand.Text()
	if _, err = in.write(ctx, archiveCopy, io.NewSectionReader(handleReader{ctx, archive}, 0, math.MaxInt64)); err == nil {
		err = in.mustRun(ctx, in.ownCommand(in.dir, "tar", "-xpof", archiveCopy))
	}
	if err != nil {
		in.discard()
		return "", nil, err
	}
	return to.System().Join(in.dir, name), in.discard, nil
}
