package execclient

import (
	"context"
	_ "embed"
	"fmt"
	"slices"
	"strings"

	"codehands/policy"
)

// On Linux a wrapper adds the profile's mounts to Codex's bubblewrap call.
// Given to Codex as entries, they could not have a private /tmp or /dev/shm,
// would leave placeholder folders in the project, and would follow a link that
// a command had planted. Should Codex ever skip the wrapper, the sandbox holds
// no workspace and the self-test fails.
//
//go:embed bwrap.sh
var bwrapScript string

// lateVariable holds the shell code that the wrapper runs last.
const lateVariable = "CODEHANDS_LATE"

// PrepareLauncher fills the folder that SandboxSpec.Launcher names.
func (c *Conn) PrepareLauncher(ctx context.Context, dir string) error {
	if c.Info.System != policy.Linux {
		return nil
	}
	const install = `mkdir -p "$1/tmp" && cd "$1" && printf %s "$2" >bwrap.$$ && chmod 700 bwrap.$$ && mv -f bwrap.$$ bwrap`
	output, err := c.Run(ctx, SystemCommand("sh", "-c", install, "sh", dir, bwrapScript))
	if err != nil {
		return err
	}
	return output.Err()
}

// Bwraps lists the bubblewraps to try. Where AppArmor restricts user
// namespaces, only the system's own may be allowed to make them.
func (i Info) Bwraps() []string {
	if i.System != policy.Linux {
		return []string{""}
	}
	return []string{i.program("codex-resources/bwrap"), "/usr/bin/bwrap"}
}

func bwrapEnv(spec SandboxSpec) policy.Env {
	var early, late, last mountScript
	early.add("--bind", spec.Profile.Temp, "/tmp")
	late.add("--tmpfs", "/dev/shm")
	// Mount points made in the private /tmp would be writable, and a command
	// could plant a link at one. So whatever lies under /tmp gets a floor of its own.
	for _, floor := range floorsUnderTmp(spec.Profile) {
		fmt.Fprintf(&early, "[ ! -L %[1]s ] || rm -f %[1]s\n", Quote(spec.Profile.Temp+strings.TrimPrefix(floor, "/tmp")))
		if !slices.ContainsFunc(spec.Profile.Mounts, func(m policy.Mount) bool { return m.Path == floor }) {
			early.add("--tmpfs", floor)
			last.add("--remount-ro", floor)
		}
	}
	for _, mount := range spec.Profile.Mounts {
		late.mount(mount)
		if mount.Access == policy.HiddenDir {
			last.add("--remount-ro", mount.Path)
		}
	}
	for _, link := range spec.Profile.Links {
		late.add("--symlink", link.Target, link.Path)
	}
	return policy.Env{
		"PATH": spec.Launcher + ":" + systemPath, "TMPDIR": spec.Launcher + "/tmp",
		"CODEHANDS_BWRAP": spec.Bwrap, "CODEHANDS_EARLY": early.String(), lateVariable: late.String() + last.String(),
	}
}

// floorsUnderTmp returns the children of /tmp that hold a mount or a link.
func floorsUnderTmp(profile policy.Profile) []string {
	var floors []string
	add := func(path string) {
		if names := strings.SplitN(path, "/", 4); len(names) > 2 && names[1] == "tmp" && !slices.Contains(floors, "/tmp/"+names[2]) {
			floors = append(floors, "/tmp/"+names[2])
		}
	}
	for _, mount := range profile.Mounts {
		add(mount.Path)
	}
	for _, link := range profile.Links {
		add(policy.Linux.Parent(link.Path))
	}
	return floors
}

// mountScript is shell code that appends to the wrapper's arguments.
type mountScript struct{ strings.Builder }

func (s *mountScript) add(arguments ...string) {
	fmt.Fprintf(s, "set -- \"$@\" %s\n", Quote(arguments...))
}

func (s *mountScript) mount(m policy.Mount) {
	bind := "--ro-bind"
	if m.Access == policy.Writable {
		bind = "--bind"
	}
	switch {
	case m.Access == policy.HiddenDir:
		s.add("--tmpfs", m.Path)
	case m.Access == policy.HiddenFile:
		s.add("--ro-bind", "/dev/null", m.Path)
	case m.Contested:
		fmt.Fprintf(s, "hold %[1]s\nset -- \"$@\" %[2]s-fd $fd %[1]s\n", Quote(m.Path), bind)
	case m.Access == policy.Readable:
		s.add("--ro-bind-try", m.Path, m.Path) // a toolchain may have been removed since it was found
	default:
		s.add(bind, m.Path, m.Path)
	}
}

// Quote writes words so that a POSIX shell reads them back unchanged.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}
