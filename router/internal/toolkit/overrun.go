package toolkit

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"

	"codehands/policy/fault"
	"codehands/router/internal/gate"
	"codehands/router/internal/quick"
)

// grace is how long after the deadline a handler may still take to give its own answer.
const grace = time.Second

// contain keeps a panic to one item. Items run on goroutines of their own,
// where the router's recovery does not reach. It must be deferred.
func (it *item) contain(fail func(error)) {
	if cause := recover(); cause != nil {
		slog.Error("a tool panicked", "tool", it.spec.Name, "cause", cause, "stack", string(debug.Stack()))
		fail(fault.New(Internal, "%s hit a bug in CodeHands, whose log has the details; check what was done, then try another way", it.spec.Name))
	}
}

func (it *item) attempt(ctx context.Context, call *Call) (out any, err error) {
	defer it.contain(func(bug error) { out, err = it.emptyOut(), bug })
	if out, err = it.handle(ctx, call, it.input); errors.Is(err, context.DeadlineExceeded) {
		err = fault.New(fault.Timeout, "not finished within the %.0f s that a call may take; check what was done, then ask for less at once", Deadline.Seconds())
	}
	return out, err
}

// attemptInTime is attempt for a change, which cannot stop half way. One that
// outlasts the deadline carries on, and its caller is told when it ends.
func (it *item) attemptInTime(ctx context.Context, call *Call) (any, error) {
	type ended struct {
		out any
		err error
	}
	answer, abandoned := make(chan ended), make(chan struct{})
	quick.Go(func() {
		out, err := it.attempt(ctx, call)
		select {
		case answer <- ended{out, err}:
		case <-abandoned:
			<-call.answered
			call.finishLate(outcomeOf(endingOf(*call, err)), err)
		}
	})
	select {
	case end := <-answer:
		return end.out, end.err
	case <-time.After(time.Until(call.deadline) + grace):
		close(abandoned)
		return it.emptyOut(), fault.New(fault.Timeout, "not finished within the %.0f s that a call may take, but it carries on; do not repeat it: a notice on a later result says how it ended", Deadline.Seconds())
	}
}

func outcomeOf(end ending) gate.Outcome {
	if end.Error != nil {
		return gate.Outcome{Code: end.Error.Code}
	}
	return gate.Outcome{Success: end.Success}
}
