package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"time"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/secrets"
	"codehands/router/internal/transfer"
)

const (
	transferTool = "fs_transfer"
	// previewBytes of a download are searched for secrets before it gets a URL; the rest, as it is sent.
	previewBytes = 16 << 20
)

// Transfers returns the handler for transfer.Path, which needs no credential.
// origin gives the address that the URLs start with. Call it before serving.
func (g *Gate) Transfers(origin func() string) http.Handler {
	g.origin = origin
	return &g.desk
}

// Link is a one-time URL for a file.
type Link struct {
	Path    policy.Path
	URL     string
	Expires time.Time
}

func (w *Workspace) link(file policy.Path, ticket transfer.Ticket) (Link, error) {
	gate := w.call.gate
	if gate.origin == nil {
		return Link{}, fault.New(fault.Unsupported, "CodeHands is not serving HTTP; the owner can run `codehands start`")
	}
	address, expires, err := gate.desk.Issue(ticket)
	return Link{file, gate.origin() + address, expires}, err
}

// redeem does a ticket's work as a call of its own, under the config of that moment.
func (w *Workspace) redeem(ctx context.Context, work func(context.Context, *Workspace) error) (Receipt, error) {
	caller := w.call.caller
	caller.Transport, caller.Conversation = "transfer", "transfer" // so that it takes none of the chat's notices
	call := w.call.gate.Begin(caller, transferTool)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.site.life, cancel)()
	again, err := call.enter(ctx, w.site)
	if err == nil && slices.Contains(call.Config().DisabledTools, transferTool) {
		err = fault.New(fault.PermissionDenied, "the owner has disabled %s", transferTool)
	} else if err == nil {
		err = work(ctx, again)
	}
	return call.Finish(outcomeOf(err)), err
}

// OfferUpload returns a URL whose body becomes the file.
func (w *Workspace) OfferUpload(ctx context.Context, file string, overwrite bool) (_ Link, err error) {
	defer w.record("offer upload", file, &err)
	checked, err := Destination{w, file, overwrite}.Check(ctx)
	if err != nil {
		return Link{}, err
	}
	return w.link(checked, transfer.Ticket{Upload: func(ctx context.Context, body io.Reader) (string, error) {
		var size int64
		receipt, err := w.redeem(ctx, func(ctx context.Context, w *Workspace) (err error) {
			if body, err = refusePlaceholders(checked, body); err == nil {
				_, size, err = Destination{w, checked.String(), overwrite}.Receive(ctx, body)
			}
			return err
		})
		return fmt.Sprintf("Saved %d bytes as %s (step %d).", size, checked.Rel(), receipt.Step), err
	}})
}

// refusePlaceholders keeps a masked copy of a .env file from replacing its values. It returns the whole body.
func refusePlaceholders(file policy.Path, body io.Reader) (io.Reader, error) {
	if !secrets.IsEnvFile(file.String()) {
		return body, nil
	}
	start, err := io.ReadAll(io.LimitReader(body, secrets.CopyBlock))
	if secrets.HasPlaceholder(start) {
		err = fault.New(secrets.Misplaced, "an upload would store the placeholders instead of the secrets; use fs_writeFile or fs_edit, which put the values back")
	}
	return io.MultiReader(bytes.NewReader(start), body), err
}

// DownloadApprovals returns what the owner must approve before the file gets a URL.
func (w *Workspace) DownloadApprovals(ctx context.Context, file string) []approval.Request {
	_, _, requests, _ := w.previewDownload(ctx, file) // OfferDownload reports the fault
	return requests
}

// OfferDownload returns a URL that serves the file as it is, secrets included
// if the owner has approved that.
func (w *Workspace) OfferDownload(ctx context.Context, file string) (_ Link, err error) {
	defer w.record("offer download", file, &err)
	checked, version, requests, err := w.previewDownload(ctx, file)
	if err == nil {
		err = w.call.gate.options.Approvals.Require(requests...)
	}
	if err != nil {
		return Link{}, err
	}
	if len(requests) == 0 {
		version = ""
	}
	return w.link(checked, transfer.Ticket{Download: func(ctx context.Context, begin func(string, int64) io.Writer) error {
		_, err := w.redeem(ctx, func(ctx context.Context, w *Workspace) error { return w.send(ctx, checked.String(), version, begin) })
		return err
	}})
}

func (w *Workspace) openDownload(ctx context.Context, file string) (_ *Reader, version string, err error) {
	reader, err := w.findAndOpen(ctx, file) // which has the file's true time
	if err != nil {
		return nil, "", err
	} else if reader.Size > transfer.MaxBytes {
		reader.Close()
		return nil, "", transfer.ErrTooLarge()
	}
	return reader, versionOf(reader.Metadata), nil
}

func versionOf(file Metadata) string {
	return fmt.Sprintf("%d bytes, changed %s", file.Size, time.UnixMilli(file.ModifiedAtMs).Format("2006-01-02 15:04:05.000"))
}

func (w *Workspace) previewDownload(ctx context.Context, file string) (_ policy.Path, version string, _ []approval.Request, _ error) {
	reader, version, err := w.openDownload(ctx, file)
	if err != nil {
		return policy.Path{}, "", nil, err
	}
	defer reader.Close()
	err = w.copyUnlessSecret(io.Discard, reader, min(reader.Size, previewBytes))
	if _, known := w.call.gate.holdsSecrets.Load(w.site.key + reader.Path.String() + version); !known && !errors.Is(err, secrets.ErrFound) {
		return reader.Path, version, nil, err
	}
	request := w.request(approval.Download, reader.Path.String(), "It holds secrets, which the download would not mask.", version)
	return reader.Path, version, []approval.Request{request}, nil
}

// send serves a file. It may hold secrets only in the version that the owner approved.
func (w *Workspace) send(ctx context.Context, file, approved string, begin func(string, int64) io.Writer) (err error) {
	defer w.record("read", file, &err)
	reader, version, err := w.openDownload(ctx, file)
	if err != nil {
		return err
	}
	defer reader.Close()
	out := &lateWriter{begin: func() io.Writer { return begin(path.Base(file), reader.Size) }}
	if version == approved {
		_, err = io.CopyBuffer(out, io.NewSectionReader(reader, 0, reader.Size), make([]byte, secrets.CopyBlock))
	} else {
		err = w.copyUnlessSecret(out, reader, reader.Size)
	}
	if errors.Is(err, secrets.ErrFound) {
		w.call.gate.holdsSecrets.Store(w.site.key+reader.Path.String()+version, true)
		return fault.New(fault.ApprovalRequired, "the file holds secrets; call %s again, which asks the owner", transferTool)
	} else if err == nil {
		_, err = out.Write(nil) // an empty file has headers too
	}
	return err
}

func (w *Workspace) copyUnlessSecret(out io.Writer, file *Reader, size int64) error {
	return w.Masker().CopyUnlessSecret(out, io.NewSectionReader(file, 0, size), file.Path.String())
}

// lateWriter sends the headers with the first bytes, so that an earlier failure can still be an error page.
type lateWriter struct {
	begin func() io.Writer
	out   io.Writer
}

func (l *lateWriter) Write(block []byte) (int, error) {
	if l.out == nil {
		l.out = l.begin()
	}
	return l.out.Write(block)
}
