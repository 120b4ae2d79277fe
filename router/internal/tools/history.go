package tools

import "codehands/router/internal/toolkit"

func historyTools() []*toolkit.Tool {
	return []*toolkit.Tool{historyList(), historyUndo()}
}
