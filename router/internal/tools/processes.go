package tools

import "codehands/router/internal/toolkit"

func processTools() []*toolkit.Tool {
	return []*toolkit.Tool{}
}
