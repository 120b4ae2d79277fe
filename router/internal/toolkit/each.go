package toolkit

import (
	"reflect"
)

// Each makes a tool that takes many items in "requests" and calls the handler
// for each: together if the tool only reads, else in order. One failure does
// not stop the others.
func Each[In, Out any](spec Spec, handle Handler[In, Out]) *Tool {
	return many(spec, handle, false)
}

// Sequence is [Each] for commands. An item that does not succeed marks the
// rest as skipped, unless the caller chooses another order.
func Sequence[In, Out any](spec Spec, handle Handler[In, Out]) *Tool {
	return many(spec, handle, true)
}

// listed is the input that the schema shows; bare is the shorthand for one item.
type (
	listed[In any] struct {
		Requests []scoped[In] `json:"requests" min:"1" max:"16"`
		ordering
		scope
	}
	bare[In any] struct {
		scoped[In]
		ordering
	}
)

type ordering struct {
	Execution      string `json:"execution" default:"sequential" enum:"sequential,parallel"`
	MaxConcurrency int    `json:"maxConcurrency" default:"3" min:"1" max:"16"`
	StopOnError    bool   `json:"stopOnError" default:"true"`
}

func many[In, Out any](spec Spec, handle Handler[In, Out], ordered bool) *Tool {
	return newTool(spec, func() contract {
		listedShape, bareShape := inputShape[listed[In]](spec), inputShape[bare[In]](spec)
		items := listedShape.fields[0].elem
		items.fields[items.find("workspace")].hidden = true
		if !ordered {
			choices := shapeOf(reflect.TypeFor[ordering]()).names()
			listedShape.drop(choices...)
			bareShape.drop(choices...)
		}
		kind := newItemKind(spec, handle)
		parse := func(_ *Call, arguments []byte) (task, error) {
			in, err := decodeRequests[In](arguments, listedShape, bareShape)
			g := &group{
				workspace:   in.Workspace,
				together:    spec.Effect == Reads || in.Execution == "parallel",
				atOnce:      in.MaxConcurrency,
				stopOnError: in.StopOnError,
			}
			for _, request := range in.Requests {
				g.tasks = append(g.tasks, request.as(kind))
			}
			return g, err
		}
		return contract{input: listedShape, output: resultsShape[Out], parse: parse}
	})
}

func decodeRequests[In any](arguments []byte, listedShape, bareShape *shape) (in listed[In], err error) {
	if hasMember(arguments, "requests") {
		err = decode(arguments, listedShape, &in)
		return in, err
	}
	var one bare[In]
	err = decode(arguments, bareShape, &one)
	return listed[In]{Requests: []scoped[In]{one.scoped}}, err
}

func resultsShape[Out any]() *shape {
	type entry struct {
		Output Out `json:",embed"`
		ending
	}
	return shapeOf(reflect.TypeFor[struct {
		Results []entry `json:"results"`
	}]())
}
