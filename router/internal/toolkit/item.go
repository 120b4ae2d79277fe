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
				one := &item[In, Out]{itemKind: kind}
				return one, decode(arguments, input, &one.scoped)
			},
		}
	})
}

type scoped[In any] struct {
	Input In `json:",embed"`
	scope
}

// itemKind is what all the items of one tool share.
type itemKind[In, Out any] struct {
	spec    Spec
	handle  Handler[In, Out]
	repeats [][2][]int // the identifying fields: where in In, where in Out
	status  []int      // where Out says "skipped", if it has a place for that
}

func newItemKind[In, Out any](spec Spec, handle Handler[In, Out]) *itemKind[In, Out] {
	kind := &itemKind[In, Out]{spec: spec, handle: handle}
	in, out := reflect.TypeFor[In](), reflect.TypeFor[Out]()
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
	return kind
}

func isText(t reflect.Type, f field) bool {
	return t.FieldByIndex(f.index).Type.Kind() == reflect.String
}

// item is one run of a handler.
type item[In, Out any] struct {
	*itemKind[In, Out]
	scoped[In]
	needsApproval bool
}

func (it *item[In, Out]) approvals(ctx context.Context, call Call) []approval.Request {
	input, ok := any(&it.Input).(Approvable)
	if !ok {
		return nil
	}
	call = call.inside(it.Workspace)
	call.effect = it.spec.Effect
	requests := input.Approvals(ctx, &call)
	it.needsApproval = len(requests) > 0
	return requests
}

func (it *item[In, Out]) run(ctx context.Context, call Call) (done result) {
	defer call.share.leave()
	var out Out
	defer it.contain(func(bug error) { done = it.encode(call, *new(Out), bug) })
	switch {
	case call.refusal != nil && it.needsApproval:
		return it.encode(call, out, call.refusal)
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

func (it *item[In, Out]) skip(call Call, reason error) result {
	var out Out
	if it.status != nil {
		if status, err := reflect.ValueOf(&out).Elem().FieldByIndexErr(it.status); err == nil {
			status.SetString("skipped")
		}
	}
	return it.encode(call, out, reason)
}

func (it *item[In, Out]) encode(call Call, out Out, err error) result {
	from, to := reflect.ValueOf(&it.Input).Elem(), reflect.ValueOf(&out).Elem()
	for _, pair := range it.repeats {
		if target, err := to.FieldByIndexErr(pair[1]); err == nil && target.IsZero() {
			target.SetString(clip(call.mask(from.FieldByIndex(pair[0]).String()), maxRepeated))
		}
	}
	end := endingOf(call, err)
	if verdict, ok := any(&out).(Verdict); ok && err == nil {
		end.Success = verdict.Succeeded()
	}
	body := mustEncode(&out, json.OmitZeroStructFields(err != nil))
	return result{object: merge(body, mustEncode(end)), ending: end, carriedOut: err == nil}
}
