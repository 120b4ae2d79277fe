package guard

import (
	"slices"
	"strings"
)

const (
	ownerOnly    = "; only the owner can do that, at their own terminal"
	diskWrite    = "it formats or overwrites a disk" + ownerOnly
	powerOff     = "it shuts down or restarts the machine" + ownerOnly
	hiveDeletion = "it deletes a registry hive" + ownerOnly
	forkBomb     = "it starts copies of itself without end; give the recursion a limit"
	runsDownload = "it runs a download unseen; save the script to a file, read it, then run the file"
	forcedPush   = "a forced push can erase other people's commits; use --force-with-lease instead"
	blindPrune   = "the sandbox hides the owner's other worktrees, so git would drop them as deleted; name the one that is gone with `git worktree remove PATH`"
)

// breaksBuiltIn returns why a call is refused whatever the config says, or nothing.
func (t *trial) breaksBuiltIn(c call) string {
	if strings.HasPrefix(c.words[0], downloaded) {
		return runsDownload
	}
	if strings.ContainsAny(c.words[0], `/\`) && covers(t.root, t.resolve(c.words[0])) {
		return "" // the project's own ./shutdown is not the system's
	}
	for _, operand := range removedTrees(c) {
		if lost := t.precious(operand); lost != "" {
			return "it would remove " + lost + "; name the files or folders to remove instead"
		}
	}
	switch {
	case writesDisk(c):
		return diskWrite
	case powersOff(c):
		return powerOff
	case deletesHive(c):
		return hiveDeletion
	case forcesPush(c):
		return forcedPush
	case t.confined && prunesWorktrees(c):
		return blindPrune
	}
	return ""
}

func removedTrees(c call) []string {
	switch {
	case c.program == "rimraf", isOneOf(c.program, removers) && c.has("recursive s") && !c.has("whatif include filter"):
		return c.operands
	case c.program == "find" && c.has("delete"):
		if slices.ContainsFunc(c.flags, func(flag string) bool { return !isOneOf(flag, "delete depth mindepth xdev print") }) {
			return nil // it has a filter
		}
		return c.operands
	}
	return nil
}

func writesDisk(c call) bool {
	switch family, _, _ := strings.Cut(strings.ReplaceAll(c.program, "_", "."), "."); family {
	case "mkfs", "newfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "wipefs", "blkdiscard", "shred", "tee":
		return slices.ContainsFunc(c.operands, isRawDevice)
	case "fdisk", "sfdisk", "cfdisk", "gdisk", "sgdisk", "parted":
		return slices.ContainsFunc(c.operands, isRawDevice) && !c.has("l list p print") && !slices.Contains(c.operands, "print")
	case "cp":
		return len(c.operands) > 1 && isRawDevice(c.operands[len(c.operands)-1])
	case "dd":
		return slices.ContainsFunc(c.operands, func(operand string) bool {
			target, isOutput := strings.CutPrefix(operand, "of=")
			return isOutput && isRawDevice(target)
		})
	case "diskutil":
		return isOneOf(c.subcommand(), "erasedisk erasevolume reformat partitiondisk zerodisk randomdisk secureerase")
	case "format":
		return slices.ContainsFunc(c.operands, hasDrive)
	}
	return isOneOf(c.program, "diskpart format-volume clear-disk initialize-disk remove-partition")
}

func isRawDevice(name string) bool {
	if strings.HasPrefix(strings.ToLower(name), `\\.\physicaldrive`) {
		return true
	}
	device, found := strings.CutPrefix(name, "/dev/")
	return found && slices.ContainsFunc(
		[]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "mem", "kmem"},
		func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

func powersOff(c call) bool {
	switch c.program {
	case "shutdown", "reboot", "halt", "poweroff", "stop-computer", "restart-computer":
		return !c.has("help")
	case "init", "telinit":
		return isOneOf(c.subcommand(), "0 6")
	case "systemctl", "loginctl", "launchctl":
		return isOneOf(c.subcommand(), "reboot poweroff halt kexec soft-reboot")
	}
	return false
}

func deletesHive(c call) bool {
	deletesKey := c.program == "reg" && c.subcommand() == "delete" && !c.has("v") || isOneOf(c.program, removers) && c.has("recursive")
	return deletesKey && slices.ContainsFunc(c.operands, isHive)
}

// isHive matches a root key, and the keys right below it such as HKLM\SOFTWARE.
func isHive(key string) bool {
	key = strings.TrimPrefix(strings.ToLower(key), "registry::")
	root, below, _ := strings.Cut(strings.TrimRight(key, `\*`), `\`)
	isRoot := strings.HasPrefix(root, "hkey_") || isOneOf(strings.TrimSuffix(root, ":"), "hklm hkcu hkcr hku hkcc")
	return isRoot && !strings.Contains(below, `\`)
}

func prunesWorktrees(c call) bool {
	return c.program == "git" && c.subcommand() == "worktree" && slices.Index(c.operands, "prune") == 1 && !c.has("dry-run n")
}

func forcesPush(c call) bool {
	if c.program != "git" || c.subcommand() != "push" || c.has("dry-run n") {
		return false
	}
	return c.has("force mirror") || slices.ContainsFunc(c.operands, func(refspec string) bool { return strings.HasPrefix(refspec, "+") })
}
