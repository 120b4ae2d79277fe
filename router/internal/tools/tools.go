// Package tools holds the MCP tools, one to a file. A tool reaches a workspace
// only through the call that it is given, so it cannot go around policy.
//
// To add one, write its file, put it in a list, and run
//
//	go test ./router/internal/tools -update
package tools

import (
	"slices"

	"codehands/router/internal/toolkit"
)

// All returns every tool, in the order of tools/list.
func All() *toolkit.Set {
	return toolkit.NewSet(slices.Concat(
		fileTools(),
		editingTools(),
		processTools(),
		[]*toolkit.Tool{batch(), wait(), requestUserInput()},
		historyTools(),
		reachTools(),
	)...)
}

func fileTools() []*toolkit.Tool {
	return []*toolkit.Tool{
		workspaceList(), workspaceSet(),
		fsReadFile(), fsWriteFile(), fsCreateDirectory(), fsReadDirectory(), fsWalk(),
		fsGetMetadata(), fsCopy(), fsMove(), fsRemove(),
	}
}
