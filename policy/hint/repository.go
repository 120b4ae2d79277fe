package hint

import (
	"fmt"
	"strconv"
	"strings"

	"codehands/policy"
)

// Repository is a git repository that a workspace is a subfolder of. It is zero if there is none.
type Repository struct {
	Top, GitDir string
	Workspace   string // as the owner wrote it
}

// Hidden says how the owner can let git see the repository, or is empty if the profile does.
func (r Repository) Hidden(system policy.System, profile policy.Profile) string {
	_, seesTop := profile.Enclosing(system, r.Top)
	_, seesGit := profile.Enclosing(system, r.GitDir)
	if r.Top == "" || seesTop && seesGit {
		return ""
	}
	return fmt.Sprintf("This workspace is a subfolder of the git repository %s. The sandbox hides that from git, because it holds files outside the workspace; do not run git init. "+
		"For status, diffs and the log, the owner can let commands read the whole repository, with these keys in this workspace's entry in the config: %s. "+
		`To commit too, they add "writable":[%q] beside "readable".`, r.Top, r.grant(system), r.GitDir)
}

func (r Repository) grant(system policy.System) string {
	readable := []string{strconv.Quote(r.Top)}
	if !system.Contains(r.Top, r.GitDir) {
		readable = append(readable, strconv.Quote(r.GitDir))
	}
	return fmt.Sprintf(`{"path":%q,"sandbox":{"readable":[%s]}}`, r.Workspace, strings.Join(readable, ","))
}

func enclosingRepository(run Run) string {
	r := run.Enclosing
	mount, _ := run.Profile.Enclosing(run.Scope.System, r.GitDir)
	switch {
	case r.Top == "":
	case mentions(run.Output, "not a git repository", "Not a git repository"):
		return r.Hidden(run.Scope.System, run.Profile)
	case mount.Access != policy.Writable && mentions(run.Output, r.GitDir+"/") && mentions(run.Output, "ead-only file system", "not permitted"):
		return fmt.Sprintf("The repository %s is read-only in the sandbox. To let commands commit, the owner can add %q to this workspace's sandbox.writable in the config; otherwise %s.", r.Top, r.GitDir, leave)
	}
	return ""
}
