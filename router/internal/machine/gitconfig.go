package machine

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

// carriedGitSettings decide who commits and what is committed. None holds a credential.
// Without the filter of Git LFS, git would commit whole files in place of their pointers.
const carriedGitSettings = `^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile)|pull\.(rebase|ff)|safe\.directory|filter\.lfs\.(clean|smudge|process|required))$`

// gitConfig returns a config file with the owner's identity as it applies in
// the workspace, and shares their ignore file so that `git add` leaves out the same files.
func (e *exposure) gitConfig(ctx context.Context, login *Login, root string) string {
	answer, _ := e.ask(ctx, login, root, "git", "config", "--global", "--includes", "--null", "--get-regexp", carriedGitSettings)
	ignoreFile := "~/.config/git/ignore"
	config := "[include]\npath = /etc/gitconfig\n"
	set := func(key, value string) {
		section, name, _ := strings.CutLast(key, ".")
		config += "[" + section + "]\n" + name + ` = "` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(value) + "\"\n"
	}
	set("gc.worktreePruneExpire", "never") // a worktree that the sandbox hides looks deleted
	for setting := range strings.SplitSeq(answer, "\x00") {
		if key, value, ok := strings.Cut(setting, "\n"); key == "core.excludesfile" {
			ignoreFile = value
		} else if ok {
			set(key, value)
		}
	}
	if found, shared := e.share(ctx, ignoreFile); shared {
		set("core.excludesfile", found.path)
	}
	return config
}

// gitConfigFiles returns where `git config --global` writes, and where those paths lead if they are links.
func (s *survey) gitConfigFiles(ctx context.Context, login *Login) []string {
	files := []string{
		expand(s.conn.Info, cmp.Or(login.Env["GIT_CONFIG_GLOBAL"], "~/.gitconfig")),
		expand(s.conn.Info, cmp.Or(login.Env["XDG_CONFIG_HOME"], "~/.config")+"/git/config"),
	}
	files = slices.DeleteFunc(files, func(file string) bool { return file == "/dev/null" }) // its time can change with every write
	return append(files, s.canonical(ctx, files)...)
}
