package toolkit

import (
	"context"
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"time"

	"codehands/policy/fault"
	"codehands/router/approval"
)

type batchInput struct {
	Calls []struct {
		Tool string         `json:"tool"`
		Args jsontext.Value `json:"args,omitzero"`
	} `json:"calls" min:"1" max:"20"`
	Execution   string `json:"execution,omitzero" enum:"sequential,parallel"`
	StopOnError bool   `json:"stopOnError" default:"true"`
	scope
}

// batchEntry opens each call's result; its data or its error follows.
type batchEntry struct {
	Index      int    `json:"index"`
	Tool       string `json:"tool"`
	DurationMs int64  `json:"durationMs"`
	ending
}

type batchSummary struct {
	Total   int  `json:"total"`
	Success bool `json:"success"`
}

// Batch makes the tool that calls other tools of its [Set]. They share one
// window, one deadline, one check of approvals and one step of history.
func Batch(spec Spec) *Tool {
	spec.Unbatchable = true
	return newTool(spec, func() contract {
		input := inputShape[batchInput](spec)
		return contract{input: input, output: batchShape, parse: func(call *Call, arguments []byte) (task, error) {
			var in batchInput
			if err := decode(arguments, input, &in); err != nil {
				return nil, err
			}
			return planBatch(call, in), nil
		}}
	})
}

func batchShape() *shape {
	type entry struct {
		batchEntry
		Data jsontext.Value `json:"data"`
	}
	return shapeOf(reflect.TypeFor[struct {
		Results []entry `json:"results"`
		batchSummary
	}]())
}

func planBatch(call *Call, in batchInput) task {
	b := &batch{group{workspace: in.Workspace, stopOnError: in.StopOnError}}
	onlyReads := true
	for i, inner := range in.Calls {
		var work task
		tool, err := call.set.find(inner.Tool, call.audience)
		if err == nil && tool.Unbatchable {
			err = fault.New(fault.InvalidArgument, "%s cannot run inside a batch; call it by itself", tool.Name)
		}
		if err == nil {
			onlyReads = onlyReads && tool.Effect == Reads
			work, err = tool.contract().parse(call, inner.Args)
		}
		if err != nil {
			work = unrunnable{err: err}
		}
		b.tasks = append(b.tasks, &batchCall{task: work, index: i, tool: brief(inner.Tool)})
	}
	b.together = in.Execution == "parallel" || in.Execution == "" && onlyReads
	return b
}

type batch struct{ group }

func (b *batch) run(ctx context.Context, call Call) result {
	whole := b.group.run(ctx, call)
	whole.object = merge(whole.object, mustEncode(batchSummary{Total: len(b.tasks), Success: whole.Success}))
	return whole
}

// batchCall is one call of a batch.
type batchCall struct {
	task
	index int
	tool  string
}

func (c *batchCall) run(ctx context.Context, call Call) result {
	started := time.Now()
	inner := c.task.run(ctx, call)
	entry := batchEntry{Index: c.index, Tool: c.tool, DurationMs: time.Since(started).Milliseconds(), ending: inner.ending}
	entry.Skipped = !inner.carriedOut && inner.Error != nil && inner.Error.Code == Skipped
	if inner.carriedOut {
		entry.Error = nil // the items in data have their own
	}
	opening := mustEncode(entry)
	if g, ok := c.task.(*group); inner.carriedOut || ok && len(g.tasks) > 1 {
		opening = merge(opening, slices.Concat([]byte(`{"data":`), inner.object, []byte("}")))
	}
	inner.object = opening
	return inner
}

func (c *batchCall) skip(call Call, reason error) result {
	end := endingOf(call, reason)
	return result{object: mustEncode(batchEntry{Index: c.index, Tool: c.tool, ending: end}), ending: end}
}

// unrunnable stands in for a call that could not be understood.
type unrunnable struct{ err error }

func (unrunnable) approvals(context.Context, Call) []approval.Request { return nil }

func (u unrunnable) run(_ context.Context, call Call) result {
	call.share.leave()
	return failure(call, u.err)
}

func (unrunnable) skip(call Call, reason error) result { return failure(call, reason) }
