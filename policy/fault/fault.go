// Package fault is the error that reaches a model: a code that names the cause
// and a message that names the next step.
package fault

import (
	"errors"
	"fmt"
)

// Code names the cause of a failure. Codes are part of the public interface.
// Those that only one package raises are declared in that package.
type Code string

// The codes that several packages raise.
const (
	InvalidArgument   Code = "INVALID_ARGUMENT"
	NotFound          Code = "NOT_FOUND"
	AlreadyExists     Code = "ALREADY_EXISTS"
	NotAFile          Code = "NOT_A_FILE"
	NotADirectory     Code = "NOT_A_DIRECTORY"
	PermissionDenied  Code = "PERMISSION_DENIED"
	TooLarge          Code = "TOO_LARGE"
	LimitReached      Code = "LIMIT_REACHED"
	Timeout           Code = "TIMEOUT"
	Unsupported       Code = "UNSUPPORTED"
	ReadOnly          Code = "READ_ONLY"
	ApprovalRequired  Code = "APPROVAL_REQUIRED"
	ExecutorRestarted Code = "EXECUTOR_RESTARTED"
	Failed            Code = "FAILED"
)

// Error is a failure as a tool result shows it.
type Error struct {
	Code        Code   `json:"code"`
	Message     string `json:"message"`
	ApprovalID  string `json:"approvalId,omitempty"`
	ApprovalURL string `json:"approvalUrl,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// New returns an *Error with a formatted message.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// From describes any error for a model. It keeps the code of a wrapped *Error
// and the words that were added around it. It returns nil for nil.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	described := Error{Code: Failed}
	if coded, ok := errors.AsType[*Error](err); ok {
		described = *coded
	}
	described.Message = err.Error()
	return &described
}

// Is reports whether err carries the code.
func Is(err error, code Code) bool {
	coded, ok := errors.AsType[*Error](err)
	return ok && coded.Code == code
}
