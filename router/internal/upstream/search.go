package upstream

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/policy/fault"
)

const (
	maxTools = 2000 // of one server
	// stragglerWait is how long a search that has one answer waits for the other servers.
	stragglerWait = 5 * time.Second
)

// Tool is a tool of a mounted server.
type Tool struct {
	Server string
	*mcp.Tool
	score int
}

type listing struct {
	server string
	tools  []*mcp.Tool
	err    error
}

// Search returns the tools that match any word of the query, best first, or all
// of them for an empty query. It also returns why servers are missing, by name.
func (g *Gateway) Search(ctx context.Context, query string) ([]Tool, map[string]error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	g.mu.Lock()
	servers := slices.Collect(maps.Values(g.servers))
	g.mu.Unlock()
	listings := make(chan listing, len(servers))
	failures := map[string]error{}
	for _, s := range servers {
		failures[s.name] = fault.New(fault.Timeout, "MCP server %s is still starting or has not answered; search again shortly", s.name)
		go func() {
			tools, err := s.list(ctx)
			listings <- listing{s.name, tools, err}
		}()
	}
	var found []Tool
	var enough <-chan time.Time
	for waiting := len(servers); waiting > 0; waiting-- {
		select {
		case l := <-listings:
			if failures[l.server] = l.err; l.err == nil {
				delete(failures, l.server)
			}
			if found = append(found, l.matching(strings.Fields(strings.ToLower(query)))...); len(found) > 0 && enough == nil {
				enough = time.After(stragglerWait)
			}
		case <-enough:
			waiting = 0
		case <-ctx.Done():
			waiting = 0
		}
	}
	slices.SortFunc(found, func(a, b Tool) int {
		return cmp.Or(b.score-a.score, strings.Compare(a.Server, b.Server), strings.Compare(a.Name, b.Name))
	})
	return found, failures
}

func (l listing) matching(words []string) []Tool {
	const exactName, inName, inServer, inDescription = 100, 4, 2, 1
	var found []Tool
	for _, tool := range l.tools {
		name, description, score := strings.ToLower(tool.Name), strings.ToLower(tool.Title+" "+tool.Description), 0
		for _, word := range words {
			switch {
			case name == word:
				score += exactName
			case strings.Contains(name, word):
				score += inName
			case strings.EqualFold(l.server, word):
				score += inServer
			case strings.Contains(description, word):
				score += inDescription
			}
		}
		if score > 0 || len(words) == 0 {
			found = append(found, Tool{l.server, tool, score})
		}
	}
	return found
}

func (s *server) list(ctx context.Context) ([]*mcp.Tool, error) {
	l, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	var tools []*mcp.Tool
	params := &mcp.ListToolsParams{}
	for pages := 1; ; pages++ {
		page, err := l.session.ListTools(ctx, params)
		if err == nil && max(pages, len(tools)+len(page.Tools)) > maxTools {
			err = errors.New("it has too many")
		}
		if err != nil {
			return nil, s.failure(l, "did not list its tools", err, "search again shortly")
		}
		if tools = append(tools, page.Tools...); page.NextCursor == "" {
			return tools, nil
		}
		params = &mcp.ListToolsParams{Cursor: page.NextCursor}
	}
}
