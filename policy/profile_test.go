package policy

import "testing"

func sampleLayout() Layout {
	return Layout{
		Scope: Scope{
			System: Linux, Home: "/home/u", Root: "/home/u/app",
			Private: []string{"/home/u/app/var/state", "/home/u/.cache/codehands"},
			Frozen:  []string{"/home/u/.cache/codehands/codex"},
		},
		Home: "/home/u/.cache/codehands/box/home", Temp: "/home/u/.cache/codehands/box/tmp",
		Git: []Mount{{Path: "/home/u/app/.git", Access: Writable}, {Path: "/home/u/app/.git/hooks", Access: Locked}},
		Extra: []Mount{
			{Path: "/home/u"}, {Path: "/home"}, {Path: "/home/u/.nvm"}, {Path: "/home/u/.cache"}, {Path: "/home/u/app/bin"},
			{Path: "/srv/data", Access: Writable}, {Path: "/etc/shadow", Access: HiddenFile},
		},
	}
}

func checkAccess(t *testing.T, profile Profile, want map[string]string) {
	t.Helper()
	for path, access := range want {
		got := "none"
		if mount, readable := profile.Enclosing(Linux, path); mount.Access == Writable {
			got = "write"
		} else if readable {
			got = "read"
		}
		if got != access {
			t.Errorf("%s: got %s, want %s", path, got, access)
		}
	}
}

func TestProfile(t *testing.T) {
	profile := sampleLayout().Profile()
	checkAccess(t, profile, map[string]string{
		"/home/u/app/bin/tool": "write", "/home/u/app/.git/index": "write", "/home/u/app/.git/hooks/pre-push": "read",
		"/home/u/app/var/state/token": "none", "/home/u/app-old": "none", "/home/u/.ssh/id": "none", "/home/u/.nvm/node": "read",
		"/home/u/.cache/pip": "read", "/home/u/.cache/codehands/other/home": "none",
		"/home/u/.cache/codehands/box/home/x": "write", "/home/u/.cache/codehands/codex/bin": "read",
		"/srv/data/x": "write", "/etc/hosts": "read", "/etc/shadow": "none",
	})
	if parent, _ := profile.Enclosing(Linux, "/home/u/app/var"); parent.Path != "/home/u/app/var" {
		t.Error("the state folder's parent could be renamed")
	}
}

func TestReadOnlyProfileWritesOnlyItsPrivateFolders(t *testing.T) {
	layout := sampleLayout()
	layout.Scope.ReadOnly = true
	checkAccess(t, layout.Profile(), map[string]string{
		"/home/u/app/a": "read", "/home/u/app/.git/index": "read", "/srv/data/x": "read", layout.Temp: "write",
	})
}

func TestCommandsGetNoCredentials(t *testing.T) {
	login := Env{"PATH": "/bin", "HOME": "/home/u", "API_KEY": "k", "SSH_AUTH_SOCK": "/run/agent", "https_proxy": "http://me:pw@proxy.example", "PAGER": "less"}
	inside, outside := ConfinedEnv(Linux, login, "/box", "/tmp"), UnconfinedEnv(login)
	if inside["PATH"] != "/bin:/box/.local/bin:/box/go/bin:/box/.cargo/bin" || outside["PATH"] != "/bin" || inside["HOME"] != "/box" || inside["PAGER"] != "cat" || inside["API_KEY"]+inside["SSH_AUTH_SOCK"]+inside["https_proxy"] != "" {
		t.Errorf("inside: %v", inside)
	}
	if outside["HOME"] != "/home/u" || outside["SSH_AUTH_SOCK"] == "" || outside["https_proxy"] == "" || outside["API_KEY"] != "" {
		t.Errorf("outside: %v", outside)
	}
}
