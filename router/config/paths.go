package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"codehands/router/state"
)

// expand replaces a leading ~ and variables; $$ stands for $. An unset variable
// is an error, since "$CODE/etc" must not quietly become "/etc".
func expand(path string) (string, error) {
	if runtime.GOOS == "windows" {
		path = fromPercentForm(path)
	}
	var unset error
	path = os.Expand(path, func(name string) string {
		if name == "$" {
			return name
		}
		value := os.Getenv(name)
		if value == "" {
			unset = fmt.Errorf("the variable $%s is not set; set it, or write $$ for a plain $", name)
		}
		return value
	})
	path, err := state.ExpandHome(path)
	return path, cmp.Or(unset, err)
}

// fromPercentForm rewrites Windows' %NAME%, and keeps the $ of shares such as \\wsl$\Ubuntu.
func fromPercentForm(path string) string {
	path = regexp.MustCompile(`\$+\\`).ReplaceAllLiteralString(path, `$$\`)
	return regexp.MustCompile(`%([\w()]+)%`).ReplaceAllString(path, "$${$1}")
}

// locate makes a written path absolute. Another machine's paths are its own to expand.
func locate(written, machine string) (string, error) {
	path, absolute := written, strings.HasPrefix(written, "~") || strings.IndexAny(written, `/\`) == 0 || strings.Index(written, ":") == 1
	if machine == "" {
		expanded, err := expand(written)
		if err != nil {
			return "", err
		}
		path, absolute = filepath.Clean(expanded), filepath.IsAbs(expanded)
	}
	if !absolute {
		return "", fmt.Errorf("%q is not an absolute path; start it with / or ~/", written)
	}
	return path, nil
}

// Absolute resolves a folder as typed on a command line.
func Absolute(typed string) (string, error) {
	if typed == "" { // an unset shell variable must not approve the current folder
		return "", errors.New("a folder's name is empty; write . for the current one")
	}
	path, err := state.ExpandHome(typed)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// abbreviate is the inverse of expand: how an absolute path is best written in the file.
func abbreviate(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if relative, inside := within(home, path); inside {
			path = filepath.ToSlash(filepath.Join("~", relative))
		}
	}
	return strings.ReplaceAll(path, "$", "$$")
}

func within(folder, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(folder, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// realPath resolves the links in a path that exists.
func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}

// checkRoot refuses the folders that would hand over the whole account.
func checkRoot(path, machine, configFile string) error {
	const advice = "choose a project folder, or all the projects in one with a path such as ~/code/*"
	if machine != "" {
		if rest := strings.Trim(path, `/\.`); rest == "" || rest == "~" || strings.Index(rest, ":") == len(rest)-1 {
			return fmt.Errorf("%s is a home or a whole disk and cannot be a workspace; %s", path, advice)
		}
		return nil
	}
	resolved := realPath(path)
	if filepath.Dir(resolved) == resolved {
		return fmt.Errorf("%s is a whole disk and cannot be a workspace; %s", path, advice)
	}
	if holdsHome(resolved) {
		return fmt.Errorf("%s holds your whole home, keys included, and cannot be a workspace; %s", path, advice)
	}
	stateDir := realPath(filepath.Dir(configFile))
	if holds(stateDir, resolved) {
		return fmt.Errorf("%s is CodeHands' own state and cannot be a workspace; %s", path, advice)
	}
	// Only the state folder is shielded from calls and commands.
	if target := realPath(configFile); filepath.Dir(target) != stateDir && holds(resolved, target) {
		return fmt.Errorf("%s cannot be a workspace while the config is a link into it, where the AI could rewrite it; replace the link %s with a copy", path, configFile)
	}
	return nil
}

func holdsHome(folder string) bool {
	home, err := os.UserHomeDir()
	return err == nil && holds(realPath(folder), realPath(home))
}

// holds also compares identities, because a disk may ignore the case of names.
func holds(folder, path string) bool {
	if _, inside := within(folder, path); inside {
		return true
	}
	outer, err := os.Stat(folder)
	for ; err == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(outer, info) {
			return true
		}
	}
	return false
}
