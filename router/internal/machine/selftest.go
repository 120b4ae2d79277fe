package machine

import (
	"context"
	"errors"
	"time"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
)

// NoSandbox is the code of a machine on which Codex's sandbox does not work.
const NoSandbox fault.Code = "SANDBOX_UNAVAILABLE"

// retestAfter lets the owner mend the machine without restarting CodeHands.
const retestAfter = 30 * time.Second

// verdict is the result of a self-test.
type verdict struct {
	bwrap   string
	failure error
	at      time.Time
}

func (v verdict) outdated() bool { return v.failure != nil && time.Since(v.at) > retestAfter }

var remedies = map[policy.System]string{
	policy.Linux: "It needs unprivileged user namespaces. On Ubuntu 24.04 and later, install the bubblewrap and apparmor-profiles packages and load the profile bwrap-userns-restrict, " +
		"or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`; in a container, allow user namespaces",
	policy.MacOS: "It needs /usr/bin/sandbox-exec, which cannot run inside another sandbox: start CodeHands from an ordinary terminal",
}

// Codex's usual Windows sandbox refuses a profile that cannot read the whole
// disk, and merely trying it can raise an administrator's prompt.
var errWindows = fault.New(NoSandbox, "CodeHands has no sandbox on Windows, so each command needs the owner's approval. "+
	"For a sandbox, run CodeHands in WSL 2; `allowUnsandboxed` in the config lets chosen commands run without asking")

// SelfTest returns nil if a sandbox starts on the machine and really confines.
// Otherwise its error names the fix.
func (m *Machine) SelfTest(ctx context.Context) error {
	_, err := m.workingBwrap(ctx)
	return err
}

func (m *Machine) workingBwrap(ctx context.Context) (string, error) {
	result, err := m.selfTest.Get(ctx)
	if err != nil {
		return "", err
	}
	return result.bwrap, result.failure
}

// testSandbox uses folders of its own, so that no project can make it fail.
func (m *Machine) testSandbox(ctx context.Context) (verdict, error) {
	s, err := m.survey(ctx)
	if err != nil {
		return verdict{}, err
	} else if s.System == policy.Windows {
		return verdict{failure: errWindows, at: time.Now()}, nil
	}
	dir := s.Cache + "/self-test"
	inside, outside := dir+"/inside", dir+"/outside"
	if err := errors.Join(s.conn.PrepareLauncher(ctx, s.Cache+"/launcher"), s.conn.CreateDirectory(ctx, inside, true), s.conn.WriteFile(ctx, outside, nil)); err != nil {
		return verdict{}, err
	}
	profile := policy.Profile{Temp: inside, Mounts: []policy.Mount{{Path: s.CodexRoot}, {Path: inside, Access: policy.Writable, Contested: true}}}
	var firstFailure error
	for _, bwrap := range s.Bwraps() {
		err := confines(ctx, s.conn, s.spec(profile, bwrap, nil), inside+"/probe", outside)
		if err == nil {
			return verdict{bwrap: bwrap}, nil
		} else if firstFailure == nil {
			firstFailure = err
		}
	}
	failure := fault.New(NoSandbox, "the sandbox does not work on %s: %v. %s. Until then each command needs the owner's approval", m.options.Label, firstFailure, remedies[s.System])
	return verdict{failure: failure, at: time.Now()}, s.intact()
}

func confines(ctx context.Context, shared *execclient.Conn, spec execclient.SandboxSpec, inside, outside string) error {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	conn, err := shared.StartSandbox(ctx, spec)
	if err != nil {
		return err
	}
	defer conn.Close()
	// Calls that refuse links open every parent folder, so they could fail for that alone.
	if _, err := conn.Open(ctx, outside); err == nil {
		return errors.New("a file outside it could be read")
	}
	if _, err := conn.Create(ctx, outside); err == nil {
		return errors.New("a file outside it could be written")
	}
	if _, err := conn.Create(ctx, inside); err != nil {
		return err
	}
	if _, err := conn.Canonicalize(ctx, inside); err != nil { // as git and Node do
		return err
	}
	output, err := conn.Run(ctx, execclient.Command{Argv: []string{conn.Info.Ripgrep(), "--version"}, Dir: conn.Info.CodexRoot})
	return errors.Join(err, output.Err())
}
