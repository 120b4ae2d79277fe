package tools

import "codehands/router/internal/toolkit"

func batch() *toolkit.Tool {
	return toolkit.Batch(toolkit.Spec{
		Name:        "batch",
		Title:       "Batch",
		Description: "Up to 20 tool calls in one round trip, e.g. edit, test, commit. Reads alone run in parallel; otherwise in order, stopping at a failure.",
		Effect:      toolkit.Changes,
		OpenWorld:   true,
	})
}
