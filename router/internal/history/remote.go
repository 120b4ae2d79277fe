package history

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

// Remote is a Tree on another machine, reached with sh, find, stat and tar, in
// their GNU, BSD or BusyBox forms.
type Remote struct {
	Shell     Shell
	Forbidden Forbidden
}

// Paths vanish while they are looked at, so stat's failures say nothing. One
// that was killed must not make files look deleted.
const statScript = `stat $flag "$format" "$@" 2>/dev/null; [ $? -le 1 ]`

// listScript marks each folder that can be listed.
const listScript = `for folder; do
	if [ ! -L "$folder" ] && [ -d "$folder" ] && [ -r "$folder" ] && [ -x "$folder" ]; then mark "$folder"; fi
done
command -v find >/dev/null || exit
find "$@" -mindepth 1 -maxdepth 1 -exec stat $flag "$format" {} + 2>/dev/null; [ $? -le 1 ]`

// readScript starts with the root, to tell a tar that does not work from files that cannot be read.
const readScript = `unset TAR_OPTIONS; LC_ALL=C COPYFILE_DISABLE=1 tar -c -f - --no-recursion . "$@" 2>/dev/null; [ $? -le 2 ]`

// applyScript takes the size of its input, then kind, mode, offset, size and
// path for each write, and prints one outcome for each. A link in the way is
// removed first, since mv would follow it.
const applyScript = `root=$(pwd -P) input=$(mktemp) || exit
trap 'rm -f "$input"' EXIT
if [ "$1" -gt 0 ]; then head -c "$1" >"$input" && [ $(wc -c <"$input") -eq "$1" ] || exit; fi
shift
content() { [ "$4" -eq 0 ] || tail -c "+$(($3 + 1))" "$input" 2>/dev/null | head -c "$4"; }
put() {
	folder=${root%/}/$5; name=./${folder##*/}; folder=${folder%/*} scratch=./` + scratchName + `
	cd -P "$folder" || return
	[ "$PWD" = "$folder" ] || { echo "a link leads to its folder"; return 1; }
	case $1 in
	absent) if [ -d "$name" ] && [ ! -L "$name" ]; then rmdir "$name"; else rm -f "$name"; fi; return ;;
	folder) [ ! -L "$name" ] && { [ -d "$name" ] || mkdir "$name"; } && chmod "$2" "$name"; return ;;
	link) rm -f "$scratch" && target=$(content "$@"; echo .) && ln -s -- "${target%.}" "$scratch" ;;
	file) rm -f "$scratch" && (umask 77; set -C; content "$@" >"$scratch") && chmod "$2" "$scratch" ;;
	esac && { [ ! -L "$name" ] && [ ! -d "$name" ] || rm "$name"; } && mv -f "$scratch" "$name" || { rm -f "$scratch"; return 1; }
}
while [ $# -gt 0 ]; do
	if said=$(put "$1" "$2" "$3" "$4" "$5" 2>&1); then printf '\0'; else printf '%s\0' "${said:-it failed}"; fi
	shift 5
done`

// Stat implements Tree. It asks about every parent too, to see links among them.
func (r Remote) Stat(ctx context.Context, paths []string) ([]Info, error) {
	asked := slices.Clone(paths)
	for _, file := range paths {
		asked = append(asked, ancestors(file)...)
	}
	slices.Sort(asked)
	found := map[string]Info{}
	err := r.statEach(ctx, statScript, slices.Compact(asked), func(said report) {
		for _, seen := range said.found {
			found[seen.path] = said.describe(seen)
		}
	})
	infos := make([]Info, len(paths))
	for i, file := range paths {
		if !slices.ContainsFunc(ancestors(file), func(folder string) bool { return found[folder].Kind != Folder }) {
			infos[i] = found[file]
		}
		infos[i].Path = file
	}
	return infos, err
}

// List implements Tree.
func (r Remote) List(ctx context.Context, folders []string) ([]Listing, error) {
	found := map[string]Listing{}
	err := r.statEach(ctx, listScript, folders, func(said report) {
		for _, folder := range said.marked {
			found[folder] = Listing{Readable: true}
		}
		for _, seen := range said.found {
			info := said.describe(seen)
			if folder, _ := split(info.Path); info.Kind != Absent && found[folder].Readable && info.Path != "." {
				found[folder] = Listing{append(found[folder].Children, info), true}
			}
		}
	})
	listings := make([]Listing, len(folders))
	for i, folder := range folders {
		listings[i] = found[folder]
	}
	return listings, err
}

func (r Remote) statEach(ctx context.Context, script string, paths []string, each func(report)) error {
	for batch := range argumentBatches(paths) {
		said, err := r.stat(ctx, script, batch)
		if err != nil {
			return err
		}
		each(said)
	}
	return nil
}

// stat runs a script that prints records.
func (r Remote) stat(ctx context.Context, script string, arguments []string) (report, error) {
	output, err := r.output(ctx, statPrelude+script+statEnding, arguments, nil)
	if err != nil {
		return report{}, err
	}
	said, err := parseReport(string(output))
	said.marked = slices.DeleteFunc(said.marked, r.Forbidden.holds)
	said.found = slices.DeleteFunc(said.found, func(seen sighting) bool { return r.Forbidden.holds(seen.path) })
	return said, err
}

// Read implements Tree.
func (r Remote) Read(ctx context.Context, files []Info, each func(int, int64, io.Reader) error) error {
	wanted := make(map[string]int, len(files))
	queue := make([]string, len(files))
	for i, info := range files {
		wanted[asArgument(info.Path)], queue[i] = i, info.Path
	}
	for len(queue) > 0 {
		// tar sends the content of a file with several names once, so the others need another round.
		var again []string
		for batch := range argumentBatches(queue) {
			err := r.archive(ctx, batch, func(header *tar.Header, content io.Reader) error {
				i, asked := wanted[header.Name]
				switch {
				case asked && header.Typeflag == tar.TypeLink:
					again = append(again, files[i].Path)
				case asked && header.Typeflag == tar.TypeReg && files[i].Kind == File:
					return each(i, header.Size, content)
				case asked && header.Typeflag == tar.TypeSymlink && files[i].Kind == Link:
					return each(i, int64(len(header.Linkname)), strings.NewReader(header.Linkname))
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		if len(again) >= len(queue) {
			return errors.New("tar sent links in place of files")
		}
		queue = again
	}
	return nil
}

func (r Remote) archive(ctx context.Context, arguments []string, each func(*tar.Header, io.Reader) error) error {
	return r.stream(ctx, readScript, arguments, nil, func(output io.Reader) error {
		archive := tar.NewReader(output)
		if _, err := archive.Next(); err != nil {
			return fmt.Errorf("the machine's tar gave no archive: %w", err)
		}
		for {
			header, err := archive.Next()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err == nil {
				err = each(header, archive)
			}
			if err != nil {
				return err
			}
		}
	})
}

// Apply implements Tree.
func (r Remote) Apply(ctx context.Context, writes []Write) ([]error, error) {
	if len(writes) == 0 {
		return nil, nil
	}
	var offset int64
	var contents []io.Reader
	arguments := []string{""}
	for _, write := range writes {
		// Five digits make GNU chmod clear a folder's set-group-ID bit.
		arguments = append(arguments, write.Kind.String(), fmt.Sprintf("%05o", toPOSIX(write.Mode)), strconv.FormatInt(offset, 10), strconv.FormatInt(write.Size, 10), write.Path)
		if write.Content != nil {
			contents, offset = append(contents, write.Content), offset+write.Size
		}
	}
	arguments[0] = strconv.FormatInt(offset, 10)
	output, err := r.output(ctx, applyScript, arguments, io.MultiReader(contents...))
	outcomes := bytes.Split(output, []byte{0})
	if err != nil || len(outcomes) != len(writes)+1 {
		return nil, cmp.Or(err, errors.New("the machine did not report on every file"))
	}
	failures := make([]error, len(writes))
	for i := range writes {
		if len(outcomes[i]) > 0 {
			failures[i] = errors.New(string(outcomes[i]))
		}
	}
	return failures, nil
}
