package policy

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"codehands/policy/fault"
)

// linksIn finds links in a table instead of on a disk.
func linksIn(system System, links map[string]string) LinkFinder {
	return func(path string) (first *Link, _ error) {
		for at, target := range links {
			if system.Contains(at, path) && (first == nil || len(at) < len(first.Path)) {
				first = &Link{at, target}
			}
		}
		return first, nil
	}
}

type pathCase struct {
	name string
	use  Use
	want string // the checked path, or the code of the refusal
}

func checkAll(t *testing.T, scope Scope, links map[string]string, cases []pathCase) {
	t.Helper()
	for _, c := range cases {
		path, err := scope.Check(c.name, c.use, linksIn(scope.System, links))
		got := path.String()
		if err != nil {
			got = string(fault.From(err).Code)
		}
		if got != c.want {
			t.Errorf("%q for use %d: got %s, want %s", c.name, c.use, got, c.want)
		}
	}
}

const outside, protected, readOnly, invalid = "OUTSIDE_WORKSPACE", "PROTECTED_PATH", "READ_ONLY", "INVALID_ARGUMENT"

func TestPosixPaths(t *testing.T) {
	scope := Scope{
		System: Linux, Home: "/home/u", Root: "/home/u/app", Spelling: "/home/u/alias",
		Private: []string{"/home/u/app/var/state"}, Frozen: []string{"/home/u/app/third/lib"},
	}
	links := map[string]string{
		"/home/u/app/out": "/etc", "/home/u/app/dangling": "../new", "/home/u/app/in": "src/deep",
		"/home/u/app/loop": "loop", "/home/u/app/hooks": ".git/hooks", "/home/u/app/back": "out/../home/u/app/a",
	}
	checkAll(t, scope, links, []pathCase{
		{".", Read, "/home/u/app"},
		{"..cache/x", Write, "/home/u/app/..cache/x"},
		{"~/app/a", Write, "/home/u/app/a"},
		{"~backup", Write, "/home/u/app/~backup"},
		{"/home/u/alias/a", Read, "/home/u/app/a"},
		{"in/a", Write, "/home/u/app/src/deep/a"},
		{"back", Read, "/home/u/app/a"},
		{`a\b`, Read, `/home/u/app/a\b`},
		{"/home/u/app-old/a", Read, outside},
		{"/home/u/APP/a", Read, outside},
		{"../x", Read, outside},
		{"out/passwd", Read, outside},
		{"dangling", Write, outside},
		{"out", Unlink, "/home/u/app/out"},
		{"out/passwd", Unlink, outside},
		{"loop", Read, invalid},
		{"", Read, invalid},
		{"a\x00b", Read, invalid},
		{strings.Repeat("a/", MaxPathBytes/2) + "a", Read, invalid},
		{".", Unlink, protected},
		{"src/..", Unlink, protected},
		{".git", Unlink, protected},
		{".git/config", Read, "/home/u/app/.git/config"},
		{".GIT/Config", Write, protected},
		{"hooks/pre-commit", Write, protected},
		{"nested/.git/commondir", Write, protected},
		{".git/index.lock", Unlink, "/home/u/app/.git/index.lock"},
		{".github/config", Write, "/home/u/app/.github/config"},
		{"var/state/token", Read, protected},
		{"var", Unlink, protected},
		{"third/lib/a", Write, readOnly},
		{"third", Unlink, protected},
	})
	scope.ReadOnly = true
	checkAll(t, scope, nil, []pathCase{{"a", Read, "/home/u/app/a"}, {"a", Write, readOnly}, {"a", Unlink, readOnly}})
}

func TestWindowsPaths(t *testing.T) {
	checkAll(t, Scope{System: Windows, Home: "C:/Users/u", Root: "C:/Users/u/App", Spelling: "C:/Users/u/App"}, nil, []pathCase{
		{`src\a.go`, Write, "C:/Users/u/App/src/a.go"},
		{`c:\users\U\app\a`, Write, "C:/Users/u/App/a"},
		{`\\?\C:\Users\u\App\a`, Write, "C:/Users/u/App/a"},
		{`\Users\u\App\a`, Write, "C:/Users/u/App/a"},
		{`~\App\a`, Write, "C:/Users/u/App/a"},
		{`..\App2\a`, Read, outside},
		{`D:\Users\u\App\a`, Read, outside},
		{`C:a`, Read, outside},
		{`\\server\share\a`, Read, outside},
		{`\\.\PhysicalDrive0`, Read, outside},
		{`.git\config`, Write, protected},
		{`.git.\config`, Write, invalid},
		{`GIT~1\config`, Write, invalid},
		{`.git::$INDEX_ALLOCATION\config`, Write, invalid},
		{`src\nul.txt`, Write, invalid},
	})
	checkAll(t, Scope{System: Windows, Root: "//server/share/app", Spelling: "//server/share/app"}, nil, []pathCase{
		{`\\?\UNC\server\share\app\a`, Read, "//server/share/app/a"},
		{`..\..\..\second\app`, Read, outside},
	})
}

func TestRootsThatGiveAwayTooMuch(t *testing.T) {
	for root, allowed := range map[string]bool{"/": false, "/home": false, "/home/u": false, "/home/u/.codehands/x": false, "/home/u/app": true, "/srv": true} {
		scope := Scope{System: Linux, Home: "/home/u", Root: root, Private: []string{"/home/u/.codehands"}}
		if err := scope.CheckRoot(); (err == nil) != allowed {
			t.Errorf("%s: %v", root, err)
		}
	}
	if (Scope{System: Windows, Home: "C:/Users/u", Root: "D:/"}).CheckRoot() == nil {
		t.Error("a whole drive was allowed")
	}
}

// The kernel is the reference: whatever tangle of links there is, a path that
// is allowed names the file that it would open, and that file is inside.
func TestCheckAgreesWithTheKernel(t *testing.T) {
	names := rapid.SampledFrom([]string{"ws", "ws2", "a", "b", "l1", "l2", "l3"})
	steps := rapid.SliceOfN(rapid.OneOf(names, rapid.Just(".."), rapid.Just(".")), 1, 4)
	rapid.Check(t, func(rt *rapid.T) {
		top, _ := filepath.EvalSymlinks(t.TempDir())
		scope := Scope{System: Linux, Root: top + "/ws", Spelling: top + "/ws"}
		links := map[string]string{}
		for _, dir := range []string{"/ws/a/b", "/ws2/a"} {
			if err := os.MkdirAll(top+dir, 0o700); err != nil {
				rt.Fatal(err)
			}
		}
		for _, at := range []string{"/ws/l1", "/ws/l2", "/ws/a/l3", "/ws2/l1"} {
			links[top+at] = rapid.SampledFrom([]string{"", top + "/"}).Draw(rt, "start") + strings.Join(steps.Draw(rt, at), "/")
			if err := os.Symlink(links[top+at], top+at); err != nil {
				rt.Fatal(err)
			}
		}
		for range 30 {
			name := strings.Join(steps.Draw(rt, "name"), "/")
			got, err := scope.Check(name, Write, linksIn(Linux, links))
			if err == nil && !strings.HasPrefix(got.String()+"/", scope.Root+"/") {
				rt.Fatalf("%s was allowed as %s", name, got)
			}
			if want, missing := filepath.EvalSymlinks(filepath.Join(scope.Root, name)); missing == nil {
				if inside := strings.HasPrefix(want+"/", scope.Root+"/"); inside != (err == nil) || inside && got.String() != want {
					rt.Fatalf("%s leads to %s, but got %s, %v", name, want, got, err)
				}
			}
		}
	})
}

func FuzzCheckStaysInside(f *testing.F) {
	for _, name := range []string{"a/../../b", `C:\w\..\x`, `\\?\UNC\a\b`, "~/w/x"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		for system, root := range map[System]string{Linux: "/w", Windows: "C:/w"} {
			got, err := Scope{System: system, Root: root, Spelling: root}.Check(name, Write, linksIn(system, nil))
			if err == nil && (!strings.HasPrefix(got.String()+"/", root+"/") || strings.Contains(got.String()+"/", "/../")) {
				t.Errorf("%s: %q was allowed as %q", system, name, got)
			}
		}
	})
}
