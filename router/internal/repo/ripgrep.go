package repo

import (
	"context"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"codehands/patchhelper"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/internal/gate"
)

// dependencyFolders are skipped even where no ignore file says so.
func dependencyFolders() []string { return []string{"node_modules", ".venv", "__pycache__"} }

// ripgrep runs rg from the workspace's root over a query's path.
type ripgrep struct {
	Query
	root       policy.Path
	selection  []string // the flags that choose files
	glob       glob
	exclusions gate.Metadata // of git's own ignore file

	unreadable bool
	binary     int // files that matched before a NUL turned up in them
	misnamed   map[string]bool
}

func newRipgrep(ctx context.Context, q Query) (*ripgrep, error) {
	r := &ripgrep{Query: q, root: q.Path, selection: []string{"--hidden", "--glob=!.git"}}
	if q.Path.Rel() != "." {
		var err error
		if r.root, err = q.Workspace.Resolve(ctx, q.Workspace.Root()); err != nil {
			return nil, err
		}
	}
	if q.IncludeIgnored {
		r.selection = append(r.selection, "--no-ignore")
		return r, nil
	}
	for _, folder := range dependencyFolders() {
		r.selection = append(r.selection, "--glob=!"+folder+"/")
	}
	// In a repository this flag would also bring in the ignore files of the folders above it.
	dotGit, err := q.Workspace.StatEntries(ctx, r.root, []gate.Entry{{Name: ".git"}, {Name: ".git/info/exclude"}})
	if err != nil {
		return nil, err
	}
	if r.exclusions = dotGit[1]; !dotGit[0].IsDirectory && !dotGit[0].IsFile {
		r.selection = append(r.selection, "--no-require-git")
		if q.Path.Rel() == "." {
			r.selection = append(r.selection, "--no-ignore-parent")
		}
	}
	return r, nil
}

// inspection searches the query's path, or only the given files.
func (r *ripgrep) inspection(flags []string, files ...string) gate.Inspection {
	args := slices.Concat([]string{"--no-config", "--no-messages", "--null", "--path-separator=/"}, r.glob.flags(), flags, r.selection)
	if len(files) > 0 || !r.Metadata.IsDirectory {
		args = append(args, "--text")
	}
	args = append(args, "--")
	if len(files) == 0 {
		files = []string{r.Path.Rel()}
	}
	for _, file := range files {
		args = append(args, strings.TrimSuffix("./"+file, "/.")) // so that "-" is a name too
	}
	return gate.Inspection{Program: gate.Ripgrep, Args: args, Dir: r.root}
}

func (r *ripgrep) run(ctx context.Context, stdout io.Writer, flags []string, files ...string) error {
	const noMatch, trouble = 1, 2
	exit, err := r.Workspace.Inspect(ctx, r.inspection(flags, files...), stdout)
	complaint := patchhelper.Clip(strings.TrimSpace(strings.TrimPrefix(exit.Stderr, "rg: ")), 0, 600)
	switch {
	case err != nil || exit.Code <= noMatch && exit.Code >= 0:
		return err
	case exit.Code == trouble && complaint == "":
		r.unreadable = true
		return nil
	case exit.Code == trouble:
		complaint, _, _ = strings.Cut(complaint, "\n\n") // the rest advises flags that a caller cannot pass
		return fault.New(fault.InvalidArgument, "%s\nFix or simplify the pattern (one line, no look-around or backreferences), or use patternType literal", complaint)
	}
	return fault.New(fault.Failed, "the search ended with exit code %d %s; try a narrower path", exit.Code, complaint)
}

// accept returns a printed path as results show it, or false if they leave it out.
func (r *ripgrep) accept(printed []byte) (string, bool) {
	rel := strings.TrimPrefix(string(printed), "./")
	if !r.glob.matches(r.Path.Rel(), rel) || r.Workspace.Hides(rel) {
		return "", false
	}
	if !utf8.ValidString(rel) {
		if r.misnamed == nil {
			r.misnamed = map[string]bool{}
		}
		r.misnamed[rel] = true
		return "", false
	}
	return rel, true
}

// list visits the paths that rg prints, in no fixed order.
func (r *ripgrep) list(ctx context.Context, flags []string, visit func(rel string)) error {
	return r.run(ctx, each(0, func(printed []byte) {
		if rel, ok := r.accept(printed); ok {
			visit(rel)
		}
	}), flags)
}

func (r *ripgrep) addNotes(page *Page) {
	if r.unreadable {
		page.note("Some files or folders could not be read.")
	}
	if r.binary > 0 {
		page.note("Left out %d matching files that hold a NUL byte; output files lists them too, and one that is passed as path is searched.", r.binary)
	}
	if len(r.misnamed) > 0 {
		page.note("Left out %d files whose names are not UTF-8.", len(r.misnamed))
	}
}

// firstPaths keeps the matches whose paths sort first, in bounded memory.
type firstPaths struct {
	keep         int
	matches      []Match
	files, lines int
}

func (f *firstPaths) add(match Match) {
	f.files++
	f.lines += match.Count
	if f.matches = append(f.matches, match); len(f.matches) > 2*f.keep+1024 {
		f.matches = f.sorted()
	}
}

func (f *firstPaths) sorted() []Match {
	slices.SortFunc(f.matches, func(a, b Match) int { return strings.Compare(a.Path, b.Path) })
	return f.matches[:min(len(f.matches), f.keep)]
}
