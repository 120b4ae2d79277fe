package gitrule

import (
	"cmp"
	"slices"
	"strings"
)

// plainOptions take no separate value, so the word after one is an operand.
const plainOptions = "-u -f -q -v -n -d -p -t --set-upstream --force-with-lease --force-if-includes --tags --follow-tags --all " +
	"--delete --dry-run --prune --quiet --verbose --progress --porcelain --atomic --no-verify --rebase --ff-only --heads"

// judgeRemotes looks at the repositories on this machine that the command may
// talk to, since their hooks would run too. It reports whether the command
// surely means one of those, and not some folder that happens to have the name.
func (v *Verdict) judgeRemotes(words []string, subcommand string, repo Repository, place Place) (local bool) {
	if !slices.Contains([]string{"push", "pull", "fetch", "ls-remote", "clone"}, subcommand) {
		return false
	}
	var remotes, addresses, defaults []string
	for _, setting := range repo.Settings {
		switch section, remote, name := setting.parts(); {
		case section == "remote" && (name == "url" || name == "pushurl"):
			remotes, addresses = append(remotes, remote), append(addresses, setting.Value)
		case section == "remote" && name == "pushdefault", section == "branch" && (name == "remote" || name == "pushremote"):
			defaults = append(defaults, setting.Value)
		}
	}
	named, sure := firstOperand(words[2:])
	if named != "" {
		defaults = []string{named}
	} else if !slices.Contains(remotes, "origin") {
		sure = false // a file in .git/remotes could supply it
	}
	addresses = append(addresses, slices.DeleteFunc(defaults, func(name string) bool { return slices.Contains(remotes, name) })...)
	for _, address := range addresses {
		if path, isLocal := localPath(address); isLocal && (address != "." || named == ".") {
			local = true
			if path = place.System.Join(cmp.Or(repo.WorkTree, place.Cwd), path); place.Planted(path) || address[0] == '~' || strings.Contains(address, "%") {
				v.Concern("git may talk to a repository at %s, and run its hooks", path)
			}
		} else if isLocal {
			sure = false // a branch that follows another here would push to this very repository
		}
	}
	if local && !sure {
		v.Concern("git may talk to a repository on this machine, and the command does not plainly say which")
	}
	return local
}

func firstOperand(args []string) (operand string, sure bool) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			return arg, true
		}
		holdsItsValue := strings.HasPrefix(arg, "--") && strings.Contains(arg, "=")
		if !holdsItsValue && !slices.Contains(strings.Fields(plainOptions), arg) {
			return "", false
		}
	}
	return "", true
}

// localPath follows git: an address is remote if it has a colon before any slash.
func localPath(address string) (string, bool) {
	if path, ok := strings.CutPrefix(address, "file://"); ok {
		return path[max(0, strings.IndexByte(path, '/')):], true
	}
	colon, slash := strings.IndexByte(address, ':'), strings.IndexAny(address, `/\`)
	return address, address != "" && (colon < 0 || colon == 1 || 0 <= slash && slash < colon)
}
