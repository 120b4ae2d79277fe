package control

import (
	"context"
	"net/http"
	"time"

	"codehands/router/approval"
)

// The owner's side of the approval board.
const (
	Approvals       Route[None, []approval.Approval]          = "/approvals"
	Answer          Route[Decision, approval.Approval]        = "/approvals/answer"
	ApproveAll      Route[time.Duration, []approval.Approval] = "/approvals/approve-all"
	DenyAll         Route[None, []approval.Approval]          = "/approvals/deny-all"
	FollowApprovals Stream[None, approval.Approval]           = "/approvals/follow"
)

// Decision is the owner's answer to one approval.
type Decision struct {
	IDOrCode string
	Answer   approval.Answer
}

// MountApprovals serves the approval routes.
func MountApprovals(mux *http.ServeMux, board *approval.Board) {
	Approvals.Handle(mux, func(context.Context, None) ([]approval.Approval, error) {
		return board.Waiting(), nil
	})
	Answer.Handle(mux, func(_ context.Context, decided Decision) (approval.Approval, error) {
		return board.Answer(decided.IDOrCode, decided.Answer)
	})
	ApproveAll.Handle(mux, func(_ context.Context, period time.Duration) ([]approval.Approval, error) {
		return board.ApproveAll(period)
	})
	DenyAll.Handle(mux, func(context.Context, None) ([]approval.Approval, error) { return board.DenyAll() })
	FollowApprovals.Handle(mux, func(ctx context.Context, _ None, send func(approval.Approval)) error {
		board.Follow(ctx, send)
		return nil
	})
}
