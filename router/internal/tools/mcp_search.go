package tools

import (
	"context"

	"codehands/patchhelper"
	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

type mcpSearchInput struct {
	Query  string `json:"query,omitzero" doc:"Keywords or a server's name; empty for all"`
	Offset int    `json:"offset,omitzero"`
}

type mcpSearchOutput struct {
	Tools       []gate.MountedTool `json:"tools" doc:"Best match first"`
	Total       int                `json:"total"`
	NextOffset  int                `json:"nextOffset,omitzero"`
	Unavailable map[string]string  `json:"unavailable,omitempty" doc:"Why a server's tools are missing, by its name"`
}

func mcpSearch() *toolkit.Tool {
	return toolkit.One(toolkit.Spec{
		Name:        "mcp_search",
		Title:       "Find mounted tools",
		Description: "Finds tools of the owner's other MCP servers, such as a browser, for mcp_call.",
		Effect:      toolkit.Reads,
		OpenWorld:   true,
		NoWorkspace: true,
		Listed:      withMountedServers,
	}, func(ctx context.Context, call *toolkit.Call, in mcpSearchInput) (mcpSearchOutput, error) {
		const waitMs, maxQueryBytes, maxToolBytes = 30_000, 1000, toolkit.Window / 2
		tools, unavailable := call.SearchMounted(ctx, in.Query[:min(len(in.Query), maxQueryBytes)], call.Patience(waitMs))
		for i, tool := range tools {
			if len(tool.Description)+len(tool.InputSchema) > maxToolBytes {
				tools[i].Description = patchhelper.Clip(tool.Description, 0, maxToolBytes/4)
			}
			if len(tool.InputSchema) > maxToolBytes {
				tools[i].Description, tools[i].InputSchema = tools[i].Description+" (Its schema is too large to show.)", nil
			}
		}
		page, next := window.List(tools, in.Offset, call.Claim, func(tool gate.MountedTool) int {
			return window.Weight(tool.Server+tool.Name+tool.Description) + len(tool.InputSchema) + len(`{"server":"","name":"","description":"","inputSchema":},`)
		})
		return mcpSearchOutput{Tools: page, Total: len(tools), NextOffset: next, Unavailable: unavailable}, nil
	})
}

func withMountedServers(audience toolkit.Audience) bool { return len(audience.Config.MCPServers) > 0 }
