package execclient

import (
	"errors"
	"slices"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"codehands/policy/fault"
)

// The codes that start here.
const (
	// Unavailable means that exec-server cannot be started or reached.
	Unavailable fault.Code = "EXECUTOR_UNAVAILABLE"
	// DiskFull means that a write found no space.
	DiskFull fault.Code = "DISK_FULL"
	// NotEmpty means that a folder cannot be removed alone.
	NotEmpty fault.Code = "DIRECTORY_NOT_EMPTY"
)

var (
	// ErrLost ends the calls and processes of a server that went away.
	ErrLost = fault.New(fault.ExecutorRestarted, "the executor stopped or its link dropped, and it is being restarted; check whether the work was done, then call again")

	errTimeout         = fault.New(fault.Timeout, "the executor did not answer in time; check whether the work was done, then call again")
	errRequestTooLarge = fault.New(fault.TooLarge, "the request is too large for the executor; send it in parts")
)

const (
	codeNotFound = -32004
	codeInvalid  = -32600
)

// serverError is a refusal by the server. Its codes lump many causes together,
// so the cause is read from the system's words for it. Windows translates those,
// so there its error numbers count.
type serverError struct{ reply *jsonrpc2.Error }

func (e *serverError) Error() string { return e.reply.Message }

func (e *serverError) says(phrases ...string) bool {
	message := strings.ToLower(e.reply.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(message, phrase) })
}

// explain turns the server's refusal to act on path into a cause and a next step.
func explain(err error, path string) error {
	e, ok := errors.AsType[*serverError](err)
	switch {
	case !ok:
		return err
	case e.reply.Code == codeNotFound || e.says("no such file", "program not found", "(os error 2)"):
		return fault.New(fault.NotFound, "%s does not exist; check the spelling", path)
	case e.says("permission denied", "not permitted", "read-only file system"), e.reply.Code == codeInvalid && e.says("(os error 5)"):
		return fault.New(fault.PermissionDenied, "the system denies access to %s; check its mode and owner", path)
	case e.says("not a directory", "(os error 267)"):
		return fault.New(fault.NotADirectory, "%s, or a name on the way to it, is not a folder; check the path", path)
	case e.says("is a directory", "not a file", "regular file", "no such device"):
		return fault.New(fault.NotAFile, "%s is a folder, pipe, socket or device; name a regular file", path)
	case e.says("file exists", "already exists", "(os error 80)", "(os error 183)"):
		return fault.New(fault.AlreadyExists, "%s already exists; choose another name", path)
	case e.says("not empty", "(os error 145)"):
		return fault.New(NotEmpty, "%s is not empty; pass recursive:true to remove what it holds too", path)
	case e.says("no space left", "quota exceeded", "(os error 112)"):
		return fault.New(DiskFull, "the disk has no room for %s; free some space and call again", path)
	case e.says("name too long", "(os error 206)"):
		return fault.New(fault.InvalidArgument, "a name in %s is too long for the disk; shorten it", path)
	}
	return fault.New(fault.Failed, "%s: %s", path, e.reply.Message)
}
