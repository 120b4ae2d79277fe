package patchhelper

import (
	"cmp"
	"strconv"
	"strings"
)

const (
	gitHeader = "diff --git "
	noFile    = "/dev/null"

	executableMode, linkMode, submoduleMode = "100755", "120000", "160000"
)

// fileHeader reads the --- and +++ lines, unless they follow a git header that
// needs no hunks and begin the next file.
func (r *unifiedReader) fileHeader(file *FilePatch, gitLine string) {
	oldPath, newPath := headerPath(r.lines[r.at][len("--- "):]), headerPath(r.lines[r.at+1][len("+++ "):])
	named := FilePatch{Operation: Update}
	named.name(oldPath, newPath)
	needsHunks := file.Path == "" || file.Operation == Update && file.Executable == nil
	sameFile := named.Path == cmp.Or(file.MovePath, file.Path) ||
		strings.HasPrefix(gitLine, gitHeader+oldPath+" ") || strings.HasSuffix(gitLine, " "+newPath)
	if !needsHunks && !sameFile {
		return
	}
	if r.at += 2; file.Operation == Update {
		file.Operation, file.Path = named.Operation, named.Path
	}
	file.Path = cmp.Or(file.Path, named.Path)
}

// gitHeaders reads "diff --git" and the lines that qualify it.
func (r *unifiedReader) gitHeaders(file *FilePatch) error {
	names := r.lines[r.at][len(gitHeader):]
	if middle := len(names) / 2; middle > 0 && names[middle] == ' ' { // the same name twice
		file.name(headerPath(names[:middle]), headerPath(names[middle+1:]))
	}
	for r.at++; !r.done(); r.at++ {
		words := append(strings.SplitN(r.lines[r.at], " ", 3), "", "")
		switch kind, value := words[0]+" "+words[1], words[2]; {
		case kind == "rename from":
			file.Operation, file.Path = Move, headerPath(value)
		case kind == "rename to":
			file.Operation, file.MovePath = Move, headerPath(value)
		case kind == "new file" && strings.HasPrefix(value, "mode 100"):
			if file.Operation = Add; value == "mode "+executableMode {
				file.Executable = new(true)
			}
		case kind == "deleted file" && strings.HasPrefix(value, "mode 100"):
			file.Operation = Delete
		case kind == "new mode" && strings.HasPrefix(value, "100"):
			file.Executable = new(value == executableMode)
		case kind == "new mode", words[0] == "index" && (value == linkMode || value == submoduleMode),
			kind == "new file", kind == "deleted file", kind == "GIT binary", words[0] == "copy", words[0] == "Binary":
			return malformed(r.at, "binary files, links, submodules and copies cannot be patched; run git apply in a command")
		case kind != "old mode" && words[0] != "index" && words[1] != "index":
			return nil
		}
	}
	return nil
}

// headerPath drops a timestamp and git's quoting.
func headerPath(field string) string {
	field, _, _ = strings.Cut(field, "\t")
	field = strings.TrimSpace(field)
	if unquoted, err := strconv.Unquote(field); err == nil && field[0] == '"' {
		return unquoted
	}
	return field
}

func (p *FilePatch) name(oldPath, newPath string) {
	oldTop, oldRest, _ := strings.Cut(oldPath, "/")
	newTop, newRest, _ := strings.Cut(newPath, "/")
	if oldRest == newRest && oldRest != "" && oldTop != newTop { // two copies of one tree, whatever their names
		oldPath, newPath = oldRest, newRest
	} else if (oldPath == noFile || strings.HasPrefix(oldPath, "a/")) && (newPath == noFile || strings.HasPrefix(newPath, "b/")) {
		oldPath, newPath = strings.TrimPrefix(oldPath, "a/"), strings.TrimPrefix(newPath, "b/")
	}
	p.Path = newPath
	switch noFile {
	case oldPath:
		p.Operation = Add
	case newPath:
		p.Operation, p.Path = Delete, oldPath
	}
}
