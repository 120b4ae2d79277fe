package gitrule

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"codehands/policy"
)

func judge(command string, change func(*Repository)) Verdict {
	repo := Repository{
		GitDir: "/ws/.git", CommonDir: "/ws/.git", WorkTree: "/ws", HooksDir: "/ws/.git/hooks",
		Settings: ParseSettings("global\x00file:/home/u/.gitconfig\x00credential.helper\nstore\x00" +
			"local\x00file:.git/config\x00core.bare\nfalse\x00" +
			"local\x00file:.git/config\x00remote.origin.url\ngit@example.com:a/b.git\x00" +
			"local\x00file:.git/config\x00branch.v1.2.remote\norigin\x00"),
	}
	if change != nil {
		change(&repo)
	}
	place := Place{System: policy.Linux, Root: "/ws", Cwd: "/ws", Planted: func(path string) bool { return policy.Linux.Contains("/ws", path) }}
	return Judge(strings.Fields(command), repo, place)
}

func set(key, value string) func(*Repository) {
	return func(repo *Repository) {
		repo.Settings = append(repo.Settings, Setting{"local", ".git/config", key, value})
	}
}

func hook(dir, name, path string) func(*Repository) {
	return func(repo *Repository) {
		repo.HooksDir, repo.Hooks = dir, []Hook{{name, path, "echo planted"}}
	}
}

func layout(gitDir, commonDir, workTree string) func(*Repository) {
	return func(repo *Repository) { repo.GitDir, repo.CommonDir, repo.WorkTree = gitDir, commonDir, workTree }
}

func TestConcerns(t *testing.T) {
	submodule := func(repo *Repository) { repo.Submodules = []string{"lib"} }
	for name, test := range map[string]struct {
		command string
		change  func(*Repository)
		want    string
	}{
		"plain":                {"git push -u origin main", nil, ""},
		"linked worktree":      {"git push", layout("/main/.git/worktrees/ws", "/main/.git", "/ws"), ""},
		"part of a repository": {"git push", layout("/.git", "/.git", "/"), ""},
		"hook of another step": {"git push", hook("/ws/.husky", "pre-commit", "/ws/.husky/pre-commit"), ""},
		"owner's global hook":  {"git push", hook("/home/u/hooks", "pre-push", "/home/u/hooks/pre-push"), ""},
		"local remote":         {"git push backup", set("remote.backup.url", "/srv/b.git"), ""},
		"plain rebase":         {"git rebase --continue", func(repo *Repository) { repo.RebaseSteps = "pick 1 exec\n# x, exec\n" }, ""},
		"submodule, ignored":   {"git push", submodule, ""},

		"hook":              {"git push", hook("/ws/.git/hooks", "pre-push", "/ws/.git/hooks/pre-push"), "echo planted"},
		"hooksPath":         {"git push", hook("/ws/.husky", "pre-push", "/ws/.husky/pre-push"), "/ws/.husky/pre-push"},
		"linked hook":       {"git push", hook("/home/u/hooks", "pre-push", "/ws/check"), "/ws/check"},
		"commondir":         {"git push", layout("/ws/.git", "/ws/other", "/ws"), "/ws/other"},
		"nested":            {"git push", layout("/ws/sub/.git", "/ws/sub/.git", "/ws/sub"), "/ws/sub/.git"},
		"bare folder":       {"git push", layout("/ws/sub", "/ws/sub", ""), "/ws/sub"},
		"program in config": {"git push", set("core.sshcommand", "./x"), "core.sshcommand = ./x"},
		"config.worktree":   {"git push", set("extensions.worktreeconfig", "true"), "worktreeconfig"},
		"submodule":         {"git pull", submodule, "lib"},
		"folder as remote":  {"git push other main", nil, "/ws/other"},
		"remote in project": {"git push", set("remote.origin.pushurl", "file:///ws/r"), "/ws/r"},
		"default as folder": {"git push", set("remote.pushdefault", "r"), "/ws/r"},
		"rebase step":       {"git commit", func(repo *Repository) { repo.RebaseSteps = "pick 1 a\n\tx ./run\n" }, "x ./run"},
		"rebase strategy":   {"git rebase --continue", func(repo *Repository) { repo.RebaseStrategy = "../run\n" }, "../run"},
		"pick strategy":     {"git revert --continue", func(repo *Repository) { repo.PickOptions = "[options]\nStrategy = ../run" }, "../run"},
		"long hook": {"git push", func(repo *Repository) {
			repo.Hooks = []Hook{{"pre-push", "/ws/h", strings.Repeat("#", shownHookBytes+1)}}
		}, "1 more bytes are not shown"},
		"hidden operand": {"git push -o origin other", set("remote.backup.url", "/srv/b.git"), "plainly"},
	} {
		got := strings.Join(judge(test.command, test.change).Concerns, "\n")
		if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestPinsShutOutLaterPlants(t *testing.T) {
	pins := judge("git push -o origin other", nil).Pins
	values := slices.Collect(maps.Values(pins))
	if pins["GIT_COMMON_DIR"] != "/ws/.git" || !slices.Contains(values, "core.hooksPath") || !slices.Contains(values, "protocol.file.allow") {
		t.Errorf("pins are %v", pins)
	}
}

func FuzzSettings(f *testing.F) {
	f.Add("local\x00file:.git/config\x00remote.a.b.url\nfile://x\x00")
	f.Fuzz(func(t *testing.T, output string) {
		settings := ParseSettings(output)
		verdict := judge("git push", func(repo *Repository) { repo.Settings = settings })
		if slices.ContainsFunc(settings, func(s Setting) bool { return s.Scope == "local" && !s.harmless() }) && len(verdict.Concerns) == 0 {
			t.Errorf("%q raised no concern", output)
		}
	})
}
