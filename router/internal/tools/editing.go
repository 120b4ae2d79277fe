package tools

import "codehands/router/internal/toolkit"

func editingTools() []*toolkit.Tool {
	return []*toolkit.Tool{}
}
