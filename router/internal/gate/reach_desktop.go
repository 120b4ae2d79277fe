package gate

import (
	"context"
	"strings"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/desktop"
)

// Screenshot returns a PNG of the screen of the workspace's machine.
func (w *Workspace) Screenshot(ctx context.Context) (_ []byte, err error) {
	defer w.record("screenshot", "", &err)
	return w.onDesktop(ctx, desktop.Screenshot(w.System()))
}

// Notify shows a notification on the workspace's machine.
func (w *Workspace) Notify(ctx context.Context, title, message string) (err error) {
	const maxBytes = 2000
	defer w.record("notify", "", &err)
	if len(title)+len(message) > maxBytes || strings.ContainsRune(title+message, 0) {
		return fault.New(fault.InvalidArgument, "a notification holds at most %d bytes of text, and no NUL; shorten it", maxBytes)
	}
	_, err = w.onDesktop(ctx, desktop.Notify(w.System(), title, message))
	return err
}

// OpenApproval returns what the owner must approve before a file is opened. It
// names the file's version, so that the approval does not cover another.
func (w *Workspace) OpenApproval(ctx context.Context, file string) (approval.Request, error) {
	found, err := w.findExisting(ctx, file, policy.Read)
	if err != nil {
		return approval.Request{}, err
	} else if !found.IsFile {
		return approval.Request{}, notAFile(found)
	}
	return w.request(approval.Open, found.String(), "Its application runs outside the sandbox, and may execute it.", versionOf(found.Metadata)), nil
}

// OpenOnDesktop opens a file in its application, once the owner has approved, and returns its path.
func (w *Workspace) OpenOnDesktop(ctx context.Context, file string) (_ string, err error) {
	defer w.record("open", file, &err)
	request, err := w.OpenApproval(ctx, file)
	if err == nil {
		err = w.call.gate.options.Approvals.Require(request)
	}
	if err == nil {
		_, err = w.onDesktop(ctx, desktop.Open(w.System(), request.Subject))
	}
	return request.Subject, err
}

// onDesktop runs one of our fixed commands outside the sandbox, where the screen is.
func (w *Workspace) onDesktop(ctx context.Context, command desktop.Command) ([]byte, error) {
	if !w.call.Config().Desktop {
		return nil, fault.New(fault.PermissionDenied, "the desktop tools are off; the owner can set \"desktop\": true in the config")
	} else if w.call.caller.ReadOnly {
		return nil, errReadOnlyWorkspace()
	}
	l, err := w.unconfined(ctx)
	if err != nil {
		return nil, err
	}
	defer l.release()
	fixed := l.ownCommand(l.Info.Home, command.Argv...)
	session := desktop.SessionVariables()
	fixed.Env = fixed.Env.With(l.login.Env.Only(session...), policy.Env(w.settings.Env).Only(session...), command.Env)
	output, err := l.Run(ctx, fixed)
	if err != nil {
		return nil, err
	}
	return output.Stdout, output.Err()
}
