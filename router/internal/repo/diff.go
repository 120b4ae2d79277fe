package repo

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"codehands/patchhelper"
	"codehands/router/internal/secrets"
)

const (
	maxDiffBytes = 16 << 20
	// keyContext is enough lines to see from any line of a private key to its BEGIN or END.
	keyContext = "--unified=128"

	plainMode      = "new file mode 100644"
	executableMode = "new file mode 100755"
	linkMode       = "new file mode 120000"
)

var errDiffTooLong = errors.New("the diff is too long")

// fileDiff is one file's part of git's diff.
type fileDiff struct {
	paths  []string // the old one first
	header []byte
	lines  [][]byte // of its hunks, each with its sign and ending
}

// diff returns the masked diff: all of the tracked files, then untracked ones as far as the request reaches.
func (g *git) diff(ctx context.Context, base string, files []FileStatus, request DiffRequest, page *Page) ([]byte, error) {
	diff, err := g.trackedDiff(ctx, base)
	modesAt := map[string]int{}
	for _, file := range files {
		if err == nil && len(diff) > maxDiffBytes {
			err = errDiffTooLong
		}
		if err != nil || len(diff) > request.DiffOffset+utf8.UTFMax*request.MaxDiffChars {
			break
		}
		if file.Untracked {
			added := g.untrackedDiff(ctx, file.Path)
			if at := len(diff) + strings.IndexByte(added, '\n') + 1; at+len(plainMode) > request.DiffOffset {
				modesAt[file.Path] = at
			}
			diff, err = append(diff, added...), ctx.Err()
		}
	}
	err = cmp.Or(g.markExecutables(ctx, diff, modesAt), err)
	if errors.Is(err, errDiffTooLong) {
		page.note("The diff is over %d MB, and leaves out the files past that; pass a narrower path.", maxDiffBytes>>20)
		return diff, nil
	}
	return diff, err
}

// markExecutables corrects the plainMode of the untracked files in diff. The
// executor tells no modes, so they are all asked for at once.
func (g *git) markExecutables(ctx context.Context, diff []byte, modesAt map[string]int) error {
	executables, err := g.Workspace.Executables(ctx, slices.Collect(maps.Keys(modesAt)))
	if len(executables) == 0 || err != nil {
		return err
	}
	// Where every file looks executable, as on a Windows drive in WSL, git is set to disregard that.
	var trusted strings.Builder
	_, err = g.Workspace.Inspect(ctx, gitInspection(g.dir, g.filters, "config", "--bool", "core.fileMode"), &trusted)
	for _, rel := range executables {
		if at, asked := modesAt[rel]; asked && trusted.String() != "false\n" {
			copy(diff[at:], executableMode)
		}
	}
	return err
}

func (g *git) trackedDiff(ctx context.Context, base string) ([]byte, error) {
	files, err := g.fileDiffs(ctx, base, "--unified=3")
	if err != nil && !errors.Is(err, errDiffTooLong) {
		return nil, err
	}
	var diff []byte
	for _, file := range files {
		if slices.ContainsFunc(file.paths, g.Workspace.Hides) {
			continue
		}
		hidden, maskErr := g.secretLines(ctx, base, file)
		if maskErr != nil {
			return diff, maskErr
		}
		diff = append(diff, file.header...)
		for _, line := range file.lines {
			if masked, ok := hidden[string(line[1:])]; ok {
				line = append(line[:1:1], masked...)
			}
			diff = append(diff, line...)
		}
	}
	return diff, err
}

// secretLines maps each line that holds a secret to its masked form. Lines
// that may belong to a private key are judged in a diff with more context.
func (g *git) secretLines(ctx context.Context, base string, file fileDiff) (map[string][]byte, error) {
	if len(file.paths) == 0 {
		return nil, nil
	}
	origin := file.paths[len(file.paths)-1]
	if secrets.IsEnvFile(file.paths[0]) {
		origin = file.paths[0]
	}
	hidden := map[string][]byte{}
	learn := func(from fileDiff) {
		var text []byte
		for _, line := range from.lines {
			text = append(text, line[1:]...)
		}
		for i, masked := range slices.Collect(bytes.Lines(g.masker().Mask(text, g.absolute(origin)))) {
			if plain := from.lines[i][1:]; !bytes.Equal(masked, plain) {
				hidden[string(plain)] = masked
			}
		}
	}
	learn(file)
	if !slices.ContainsFunc(file.lines, func(line []byte) bool { return hidden[string(line[1:])] == nil && secrets.NeedsContext(line[1:]) }) {
		return hidden, nil
	}
	wider, err := g.widerDiffs(ctx, base)
	for _, wide := range wider {
		if slices.Equal(wide.paths, file.paths) {
			learn(wide)
			return hidden, nil
		}
	}
	return nil, errors.Join(err, errDiffTooLong)
}

func (g *git) widerDiffs(ctx context.Context, base string) (_ []fileDiff, err error) {
	if g.wider == nil {
		g.wider, err = g.fileDiffs(ctx, base, keyContext)
	}
	return g.wider, err
}

// fileDiffs returns the files that fit whole within the limit.
func (g *git) fileDiffs(ctx context.Context, base, context string) ([]fileDiff, error) {
	var output cappedBuffer
	err := g.compare(ctx, &output, base, "--patch", context)
	var files []fileDiff
	for line := range bytes.Lines(output.data) {
		if bytes.HasPrefix(line, []byte("diff --git ")) || files == nil {
			files = append(files, fileDiff{})
		}
		files[len(files)-1].add(line, g)
	}
	if err != nil && len(files) > 0 {
		files = files[:len(files)-1]
	}
	return files, err
}

func (f *fileDiff) add(line []byte, g *git) {
	switch {
	case bytes.HasPrefix(line, []byte("@@ ")):
		// The heading after the numbers is a line of the file that git has cut short, so it cannot be masked.
		numbers, _, _ := bytes.Cut(line[len("@@"):], []byte("@@"))
		f.lines = append(f.lines, fmt.Appendf(nil, "@@%s@@\n", numbers))
	case f.lines != nil && len(line) > 1:
		f.lines = append(f.lines, line)
	default:
		f.header = append(f.header, line...)
		if bytes.HasPrefix(line, []byte("--- ")) || bytes.HasPrefix(line, []byte("+++ ")) {
			if name := unquote(strings.TrimRight(string(line[len("--- "):]), "\t\n")); len(name) > 2 && name != "/dev/null" {
				f.paths = append(f.paths, g.join(name[len("a/"):]))
			}
		}
	}
}

func (g *git) untrackedDiff(ctx context.Context, rel string) string {
	name := strings.TrimPrefix(rel, g.dir.Rel()+"/")
	header := fmt.Sprintf("diff --git %s %s\n%s\n", patchhelper.QuotePath("a/"+name), patchhelper.QuotePath("b/"+name), plainMode)
	raw, ok := g.readUntracked(ctx, rel)
	text, isText := patchhelper.Text(raw)
	switch {
	case !ok && g.isLink(ctx, rel):
		return strings.Replace(header, "\n"+plainMode, "\n"+linkMode, 1) + "Not shown: a link\n"
	case !ok:
		return header + fmt.Sprintf("Not shown: a repository, or over %d MB\n", maxUntrackedBytes>>20)
	case !isText:
		return header + "Binary files /dev/null and " + patchhelper.QuotePath("b/"+name) + " differ\n"
	case len(text) == 0:
		return header
	}
	masked := g.masker().Mask(text, g.absolute(rel))
	return header + patchhelper.DiffHeader("", name) + patchhelper.Diff(nil, masked, maxDiffBytes).Hunks
}

type cappedBuffer struct{ data []byte }

func (b *cappedBuffer) Write(chunk []byte) (int, error) {
	if len(b.data)+len(chunk) > maxDiffBytes {
		return 0, errDiffTooLong
	}
	b.data = append(b.data, chunk...)
	return len(chunk), nil
}
