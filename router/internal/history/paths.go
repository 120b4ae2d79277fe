package history

import (
	"path"
	"strings"
)

func split(file string) (folder, name string) {
	if folder, name, found := strings.CutLast(file, "/"); found {
		return folder, name
	}
	return ".", file
}

func join(folder, name string) string {
	if folder == "." {
		return name
	}
	return folder + "/" + name
}

// within reports whether file is folder or lies in it.
func within(file, folder string) bool {
	rest, found := strings.CutPrefix(file, folder)
	return folder == "." || found && (rest == "" || rest[0] == '/')
}

// parentsFirst orders paths so that a folder comes before what it holds.
func parentsFirst(a, b string) int {
	switch {
	case a == b:
		return 0
	case a == ".":
		return -1
	case b == ".":
		return 1
	}
	return strings.Compare(a, b)
}

// ancestors lists the folders above file, without the root.
func ancestors(file string) []string {
	var folders []string
	for folder := path.Dir(file); folder != "."; folder = path.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}
