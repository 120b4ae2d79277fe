// Package tools holds the MCP tools, one to a file. A tool reaches a workspace
// only through the call that it is given, so it cannot go around policy.
//
// To add one, write its file, put it in the list, and run
//
//	go test ./router/internal/tools -update
package tools

import "codehands/router/internal/toolkit"

// All returns every tool, in the order of tools/list.
func All() *toolkit.Set {
	return toolkit.NewSet(
		workspaceList(), workspaceSet(),
		fsReadFile(), fsWriteFile(), fsCreateDirectory(), fsReadDirectory(), fsWalk(), fsGetMetadata(), fsCopy(), fsMove(), fsRemove(),
		fsEdit(), fsApplyPatch(), repoQuery(), viewImage(),
		processRun(), processStart(), processRead(), processWrite(), processSignal(), processTerminate(), processList(), httpRequest(),
		batch(), wait(), requestUserInput(),
		historyList(), historyUndo(),
		fsTransfer(), skillRead(), taskNotes(),
		mcpSearch(), mcpCall(),
		desktopScreenshot(), desktopOpen(), desktopNotify(), imageConvert(),
	)
}
