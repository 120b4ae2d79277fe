package toolkit

import (
	"context"

	"golang.org/x/sync/errgroup"

	"codehands/policy/fault"
	"codehands/router/approval"
)

// task is decoded work: an item, the items of a call, or the calls of a batch.
// Each gets its own copy of the Call.
type task interface {
	approvals(ctx context.Context, call Call) []approval.Request
	// run must settle call.share, by passing it on or by leaving it.
	run(ctx context.Context, call Call) result
	skip(call Call, reason error) result
}

// group is tasks that answer as one list.
type group struct {
	tasks       []task
	workspace   string
	together    bool
	atOnce      int // 0 for all
	stopOnError bool
}

func (g *group) approvals(ctx context.Context, call Call) (requests []approval.Request) {
	for _, t := range g.tasks {
		requests = append(requests, t.approvals(ctx, call.inside(g.workspace))...)
	}
	return requests
}

func (g *group) run(ctx context.Context, call Call) result {
	call = call.inside(g.workspace)
	switch {
	case len(g.tasks) == 1:
		return combine([]result{g.tasks[0].run(ctx, call)})
	case g.together:
		return combine(g.runTogether(ctx, call))
	default:
		return combine(g.runInOrder(ctx, call))
	}
}

func (g *group) runTogether(ctx context.Context, call Call) []result {
	results := make([]result, len(g.tasks))
	shares := call.share.split(len(g.tasks))
	var running errgroup.Group
	if g.atOnce > 0 && g.atOnce < len(g.tasks) {
		running.SetLimit(g.atOnce)
		for _, s := range shares {
			s.reserve() // a task must not wait for one that cannot start yet
		}
	}
	for i, t := range g.tasks {
		own := call
		own.share = shares[i]
		running.Go(func() error {
			results[i] = t.run(ctx, own)
			return nil
		})
	}
	_ = running.Wait() // failures are results
	return results
}

// runInOrder gives each task an equal part of what the earlier ones left.
func (g *group) runInOrder(ctx context.Context, call Call) []result {
	results := make([]result, len(g.tasks))
	left := call.share.reserve()
	var stopped error
	for i, t := range g.tasks {
		if stopped != nil {
			results[i] = t.skip(call, stopped)
			continue
		}
		call.share = newShare(left / (len(g.tasks) - i))
		results[i] = t.run(ctx, call)
		left = max(0, left-len(results[i].object))
		if g.stopOnError && !results[i].Success && call.refusal == nil {
			stopped = fault.New(Skipped, "not run, because item %d failed or is still running; send this again once that has succeeded", i)
		}
	}
	return results
}

func (g *group) skip(call Call, reason error) result { return failure(call, reason) }
