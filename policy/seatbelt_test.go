package policy

import (
	"slices"
	"testing"
)

func macLayout() Layout {
	return Layout{
		Scope: Scope{System: MacOS, Home: "/Users/u", Root: "/Users/u/app"},
		Home:  "/Users/u/Library/Caches/codehands/box/home", Temp: "/Users/u/Library/Caches/codehands/box/tmp",
	}
}

func accessOf(mounts []Mount, path string) []Access {
	var found []Access
	for _, mount := range mounts {
		if mount.Path == path {
			found = append(found, mount.Access)
		}
	}
	return found
}

func TestSeatbeltGetsTheSystemButNotTheHostsTemporaryFolders(t *testing.T) {
	for _, test := range []struct {
		extra Mount
		path  string
		want  Access
	}{
		{Mount{Path: "/opt"}, "/usr", Readable},
		{Mount{Path: "/opt"}, "/private/tmp", HiddenDir},
		{Mount{Path: "/opt"}, "/private/var/tmp", HiddenDir},
		{Mount{Path: "/private/tmp/data", Access: Writable}, "/private/tmp", HiddenDir},
		{Mount{Path: "/private/tmp", Access: Writable}, "/private/tmp", Writable},
		{Mount{Path: "/private/var"}, "/private/var/tmp", Readable},
		{Mount{Path: "/Applications", Access: Writable}, "/Applications", Writable},
	} {
		layout := macLayout()
		layout.Extra = []Mount{test.extra}
		if got := accessOf(layout.Profile().SeatbeltMounts(), test.path); !slices.Equal(got, []Access{test.want}) {
			t.Errorf("with %v, %s gets %v", test.extra, test.path, got)
		}
	}
}

func TestReopeningUnlocksNothingOfOurs(t *testing.T) {
	layout := macLayout()
	layout.Git = []Mount{{Path: "/Users/u/app/.git", Access: Locked}}
	layout.Reopened = []Mount{{Path: "/Users/u/app/.git", Access: Writable}, {Path: "/Users/u/app/.agents", Access: Writable}}
	mounts := layout.Profile().Mounts
	if got := slices.Concat(accessOf(mounts, "/Users/u/app/.git"), accessOf(mounts, "/Users/u/app/.agents")); !slices.Equal(got, []Access{Locked, Writable}) {
		t.Errorf("got %v", got)
	}
	layout.Scope.ReadOnly = true
	checkAccess(t, layout.Profile(), map[string]string{"/Users/u/app/.agents/x": "read"})
}

func TestSeatbeltPathAvoidsUnreadableLinks(t *testing.T) {
	layout := macLayout()
	layout.Extra = []Mount{{Path: "/nix/store"}, {Path: "/opt"}}
	layout.Links = []Link{
		{"/Users/u/.nix-profile", ".local/state/profile"},
		{"/Users/u/.local/state/profile", "/nix/store/abc"},
		{"/opt/homebrew/opt/node", "../Cellar/node/22"},
	}
	got := layout.Profile().SeatbeltPath("/Users/u/.nix-profile/bin:/opt/homebrew/opt/node/bin:/usr/bin")
	if got != "/nix/store/abc/bin:/opt/homebrew/opt/node/bin:/usr/bin" {
		t.Errorf("got %s", got)
	}
}
