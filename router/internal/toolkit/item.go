package toolkit

import (
	"context"
	"encoding/json/v2"
	"reflect"

	"codehands/policy/fault"
	"codehands/router/approval"
)

// One makes a tool that does one thing a call.
func One[In, Out any](spec Spec, handle Handler[In, Out]) *Tool {
	return newTool(spec, func() contract {
		input, kind := inputShape[scoped[In]](spec), newItemKind(spec, handle)
		return contract{
			input:  input,
			output: func() *shape { return shapeOf(reflect.TypeFor[Out]()) },
			parse: func(_ *Call, arguments []byte) (task, error) {
				var one scoped[In]
				err := decode(arguments, input, &one)
				return one.as(kind), err
			},
		}
	})
}

type scoped[In any] struct {
	Input In `json:",embed"`
	scope
}

func (s *scoped[In]) as(kind *itemKind) *item {
	return &item{itemKind: kind, scope: s.scope, input: &s.Input}
}

// itemKind is what all the items of one tool share. It holds an In and an Out
// by pointer, as generic code here would be compiled again for every tool.
type itemKind struct {
	spec    Spec
	handle  func(ctx context.Context, call *Call, in any) (out any, err error)
	out     reflect.Type
	repeats [][2][]int // the identifying fields: where in In, where in Out
	status  []int      // where Out says "skipped", if it has a place for that
}

func newItemKind[In, Out any](spec Spec, handle Handler[In, Out]) *itemKind {
	kind := &itemKind{spec: spec, out: reflect.TypeFor[Out](), handle: func(ctx context.Context, call *Call, in any) (any, error) {
		out, err := handle(ctx, call, *in.(*In))
		return &out, err
	}}
	kind.matchFields(reflect.TypeFor[In](), kind.out)
	return kind
}

func (kind *itemKind) matchFields(in, out reflect.Type) {
	outputs := shapeOf(out)
	for _, f := range shapeOf(in).fields {
		at := outputs.find(f.name)
		if (f.required || f.preset != "") && at >= 0 && isText(in, f) && isText(out, outputs.fields[at]) {
			kind.repeats = append(kind.repeats, [2][]int{f.index, outputs.fields[at].index})
		}
	}
	if at := outputs.find("status"); at >= 0 && isText(out, outputs.fields[at]) {
		kind.status = outputs.fields[at].index
	}
}

func (kind *itemKind) emptyOut() any { return reflect.New(kind.out).Interface() }

func isText(t reflect.Type, f field) bool {
	return t.FieldByIndex(f.index).Type.Kind() == reflect.String
}

// item is one run of a handler.
type item struct {
	*itemKind
	scope
	input         any
	needsApproval bool
}

func (it *item) approvals(ctx context.Context, call Call) []approval.Request {
	input, ok := it.input.(Approvable)
	if !ok {
		return nil
	}
	call = call.inside(it.Workspace)
	call.effect = it.spec.Effect
	requests := input.Approvals(ctx, &call)
	it.needsApproval = len(requests) > 0
	return requests
}

func (it *item) run(ctx context.Context, call Call) (done result) {
	defer call.share.leave()
	defer it.contain(func(bug error) { done = it.encode(call, it.emptyOut(), bug) })
	switch {
	case call.refusal != nil && it.needsApproval:
		return it.encode(call, it.emptyOut(), call.refusal)
	case call.refusal != nil:
		return it.skip(call, fault.New(Skipped, "nothing in this call was run, because another part of it needs approval"))
	case ctx.Err() != nil:
		return it.skip(call, fault.New(Skipped, "not started, because the call ran out of time; send this part again"))
	}
	call = call.inside(it.Workspace)
	attempt := it.attempt
	if call.effect = it.spec.Effect; call.effect != Reads {
		call.share.reserve() // it may claim while it holds a lock, so it must never wait
		attempt = it.attemptInTime
	}
	out, err := attempt(ctx, &call)
	return it.encode(call, out, err)
}

func (it *item) skip(call Call, reason error) result {
	out := it.emptyOut()
	if it.status != nil {
		if status, err := reflect.ValueOf(out).Elem().FieldByIndexErr(it.status); err == nil {
			status.SetString("skipped")
		}
	}
	return it.encode(call, out, reason)
}

func (it *item) encode(call Call, out any, err error) result {
	from, to := reflect.ValueOf(it.input).Elem(), reflect.ValueOf(out).Elem()
	for _, pair := range it.repeats {
		if target, err := to.FieldByIndexErr(pair[1]); err == nil && target.IsZero() {
			target.SetString(clip(call.mask(from.FieldByIndex(pair[0]).String()), maxRepeated))
		}
	}
	end := endingOf(call, err)
	if verdict, ok := out.(Verdict); ok && err == nil {
		end.Success = verdict.Succeeded()
	}
	body := mustEncode(out, json.OmitZeroStructFields(err != nil))
	return result{object: merge(body, mustEncode(end)), ending: end, carriedOut: err == nil}
}
