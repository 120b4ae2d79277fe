package tools

import "codehands/router/internal/toolkit"

func reachTools() []*toolkit.Tool {
	return []*toolkit.Tool{}
}
