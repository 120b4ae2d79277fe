package config

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode"
)

// name gives each workspace a unique name. When folders share one, none keeps
// it: a chat that still says "app" must fail, not land in another project.
func (f *file) name(claims []claim) error {
	taken, wanted := map[string]bool{}, map[string]int{}
	for _, c := range claims {
		if c.Name != "" && taken[c.Name] {
			return f.faultAt(fmt.Errorf("another workspace is named %q; rename one", c.Name), "workspaces", c.entry, "name")
		}
		if strings.ContainsAny(c.Name, `/\`) || strings.ContainsFunc(c.Name, unicode.IsControl) || c.Name != strings.TrimSpace(c.Name) {
			return f.faultAt(fmt.Errorf("%q cannot be a name; leave out slashes, control characters and spaces at its ends", c.Name), "workspaces", c.entry, "name")
		}
		taken[c.Name] = true
		_, folder := lastTwo(c.Path)
		wanted[cmp.Or(c.Name, folder)]++
	}
	for i, c := range claims {
		if c.Name != "" {
			continue
		}
		parent, name := lastTwo(c.Path)
		shared := wanted[name] > 1
		if shared {
			name = cmp.Or(c.Machine, parent) + "-" + name
		}
		unique := name
		for n := 2; shared && (taken[unique] || wanted[unique] > 0); n++ {
			unique = fmt.Sprint(name, "-", n)
		}
		claims[i].Name, taken[unique] = unique, true
	}
	return nil
}

// lastTwo splits a path of any system.
func lastTwo(anyPath string) (parent, name string) {
	slashed := path.Clean(strings.ReplaceAll(anyPath, `\`, "/"))
	return cmp.Or(strings.Trim(path.Base(path.Dir(slashed)), "/~:"), "top"), path.Base(slashed)
}
