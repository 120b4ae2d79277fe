package gate

import (
	"context"
	"path"
	"strings"
	"unicode/utf8"

	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/nearmatch"
)

// notFound is the error for a missing path. It suggests paths that are spelled
// almost like it, at the first name along the way that does not exist.
func (w *Workspace) notFound(ctx context.Context, missing policy.Path) error {
	if strings.ContainsRune(missing.Rel(), utf8.RuneError) {
		return fault.New(fault.NotFound, "%s cannot be named, as its real name is not UTF-8; rename it with a command, with * for each \uFFFD", missing)
	}
	names := strings.Split(missing.Rel(), "/")
	// A long path that is missing throughout is no slip of the pen.
	for depth := len(names) - 1; depth >= max(0, len(names)-8); depth-- {
		folder := path.Join(names[:depth]...)
		entries, err := w.entries(ctx, w.absolute(folder))
		if fault.Is(err, fault.NotFound) {
			continue
		} else if err != nil {
			break
		}
		choices := make([]string, len(entries))
		for i, entry := range entries {
			choices[i] = entry.Name
		}
		if advice := nearmatch.Advice(folder, names[depth], path.Join(names[depth+1:]...), choices); advice != "" {
			return fault.New(fault.NotFound, "%s does not exist; %s", missing, advice)
		}
		break
	}
	return fault.New(fault.NotFound, "%s does not exist; find it with repo_query (mode search, searchIn path)", missing)
}
