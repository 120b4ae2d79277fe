package tools

import (
	"context"
	"time"

	"codehands/router/internal/toolkit"
)

type waitInput struct {
	Ms int `json:"ms" max:"30000"`
}

type waitOutput struct {
	Waited int64 `json:"waited" doc:"Milliseconds"`
}

func wait() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "wait",
		Title:       "Wait",
		Description: "Pauses for up to 30000 ms.",
		Effect:      toolkit.Reads,
		NoWorkspace: true,
	}, func(ctx context.Context, call *toolkit.Call, in waitInput) (waitOutput, error) {
		call.Claim(0) // so that reads in the same batch do not wait for it
		pause := call.Patience(in.Ms)
		select {
		case <-time.After(pause):
			return waitOutput{Waited: pause.Milliseconds()}, nil
		case <-ctx.Done():
			return waitOutput{}, ctx.Err()
		}
	})
}
