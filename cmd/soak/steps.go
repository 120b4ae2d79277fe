package main

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

const filesPerClient = 6

// step makes one randomly chosen call and checks its result.
func (c *client) step() {
	c.serial++
	file, other := c.anyFile(), c.anyFile()
	line := fmt.Sprintf("%s line %d €\n", c.folder, c.serial)
	old, exists := c.files[file]
	switch roll := c.random.IntN(100); {
	case !exists || roll < 15:
		content := line + strings.Repeat("filler\n", c.random.IntN(300))
		c.change("fs_writeFile", args{"path": file, "content": content, "force": true}, map[string]string{file: content})
	case roll < 50:
		c.check("fs_readFile", args{"path": file}, "results.0.content", old)
	case roll < 58:
		first, _, _ := strings.Cut(old, "\n")
		c.change("fs_edit", args{"path": file, "edits": []args{{"oldText": first + "\n", "newText": line}}}, map[string]string{file: strings.Replace(old, first+"\n", line, 1)})
	case roll < 63:
		c.change("fs_writeFile", args{"path": file, "content": line, "append": true}, map[string]string{file: old + line})
	case roll < 70:
		c.check("fs_getMetadata", args{"path": file}, "results.0.size", fmt.Sprint(len(old)))
	case roll < 78:
		c.checkListing()
	case roll < 82:
		c.check("process_run", args{"command": "pwd; cat " + file}, "results.0.stdout", c.workspace+"\n"+old)
	case roll < 85:
		c.change("process_run", args{"command": "cat >> " + file, "stdin": line}, map[string]string{file: old + line})
	case roll < 87 && other != file:
		c.change("fs_copy", args{"sourcePath": file, "destinationPath": other, "overwrite": true}, map[string]string{other: old})
	case roll < 89 && other != file:
		c.change("fs_move", args{"sourcePath": file, "destinationPath": other, "overwrite": true}, map[string]string{other: old, file: ""})
	case roll < 92:
		c.change("fs_remove", args{"path": file}, map[string]string{file: ""})
	case roll < 94:
		c.check("repo_query", args{"mode": "search", "path": file, "query": "€"}, "total", fmt.Sprint(strings.Count(old, "€")))
	case roll < 99:
		calls := []args{{"tool": "fs_getMetadata", "args": args{"path": c.folder}}, {"tool": "fs_readFile", "args": args{"path": file}}}
		c.check("batch", args{"calls": calls}, "results.1.data.results.0.content", old)
	default:
		c.writeAndHangUp(line)
	}
}

func (c *client) anyFile() string {
	return fmt.Sprintf("%s/file%d", c.folder, c.random.IntN(filesPerClient))
}

func (c *client) check(tool string, arguments args, field, want string) {
	if result, finished := c.call(tool, arguments); finished {
		c.expect(fmt.Sprintf("%.600s", result.Text), fmt.Sprint(result.Get(field)), want)
	}
}

func (c *client) checkListing() {
	result, finished := c.call("fs_readDirectory", args{"path": c.folder})
	if !finished {
		return
	}
	var listed []string
	for i := 0; result.Get(fmt.Sprint("results.0.entries.", i)) != nil; i++ {
		// A sandbox killed in the middle of a copy leaves its unfinished file.
		if name := result.String(fmt.Sprint("results.0.entries.", i, ".fileName")); !strings.HasPrefix(name, ".codehands-") {
			listed = append(listed, path.Join(c.folder, name))
		}
	}
	c.expect("the listing", fmt.Sprint(listed), fmt.Sprint(slices.Sorted(maps.Keys(c.files))))
}
