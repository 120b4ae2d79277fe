package repo

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"codehands/patchhelper"
	"codehands/router/internal/secrets"
	"codehands/router/internal/window"
)

const maxScannedBytes = 16 << 20

// Finding says where a secret or an encrypted file is, and never what it holds.
type Finding struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Kind string `json:"kind"`
}

// Scan finds secrets, and the files that start with one of the markers.
func (q Query) Scan(ctx context.Context, markers [][]byte) (findings []Finding, page Page, err error) {
	if q, err = q.reachingIn(ctx); err != nil {
		return nil, page, err
	}
	r, err := newRipgrep(ctx, q)
	if err != nil {
		return nil, page, err
	}
	skipNote := r.startSkipNote(ctx)
	defer skipNote()
	if findings, err = r.findSecrets(ctx, &page); err != nil {
		return nil, page, err
	}
	if len(markers) > 0 {
		err = r.list(ctx, markerFlags(markers), func(rel string) { findings = append(findings, Finding{rel, 1, "encrypted-file"}) })
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Or(strings.Compare(a.Path, b.Path), a.Line-b.Line) })
	page.Total = len(findings)
	findings, page.NextOffset = q.fit(q.part(findings), page.Total, func(f Finding) int {
		return window.Weight(f.Path) + len(f.Kind) + len(`{"path":"","line":1234,"kind":""},`)
	})

	if note := skipNote(); note != "" {
		page.Notes = append(page.Notes, note+" Ignored .env files were scanned.")
	}
	r.addNotes(&page)
	return findings, page, err
}

func markerFlags(markers [][]byte) []string {
	flags := []string{"--files-with-matches", "--text", "--multiline", "--encoding=none", "--no-unicode"}
	for _, marker := range markers {
		flags = append(flags, `--regexp=\A\x`+strings.ReplaceAll(fmt.Sprintf("% x", marker), " ", `\x`))
	}
	return flags
}

// findSecrets reads only the files in which rg sees a clue.
func (r *ripgrep) findSecrets(ctx context.Context, page *Page) ([]Finding, error) {
	masker := r.masker()
	suspects := map[string]bool{}
	err := r.list(ctx, []string{"--files-with-matches", "--regexp", masker.Pattern()}, func(rel string) { suspects[rel] = true })
	if err == nil {
		// A --glob overrides the ignore files, and those nearly always name .env.
		err = r.list(ctx, []string{"--files", "--iglob=*.env", "--iglob=.env*", "--iglob=.dev.vars"}, func(rel string) {
			if secrets.IsEnvFile(rel) {
				suspects[rel] = true
			}
		})
	}
	if err != nil {
		return nil, err
	}
	paths := slices.Sorted(maps.Keys(suspects))
	byFile, unread := make([][]Finding, len(paths)), make([]string, len(paths))
	var group errgroup.Group
	group.SetLimit(filesAtOnce / 2)
	for i, rel := range paths {
		group.Go(func() error {
			raw, ok := r.read(ctx, rel, maxScannedBytes)
			if !ok {
				unread[i] = rel
			}
			text, _ := patchhelper.Text(raw)
			for _, found := range masker.Find(text, r.absolute(rel)) {
				byFile[i] = append(byFile[i], Finding{rel, found.Line, found.Kind})
			}
			return ctx.Err()
		})
	}
	err = group.Wait()
	if unread = slices.DeleteFunc(unread, func(rel string) bool { return rel == "" }); len(unread) > 0 {
		page.note("%d files were unreadable or over %d MB and not scanned, such as %s.", len(unread), maxScannedBytes>>20, unread[0])
	}
	return slices.Concat(byFile...), err
}
