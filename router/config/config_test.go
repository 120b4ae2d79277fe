package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"codehands/router/state"
)

// account is a throwaway home.
type account struct {
	testing.TB
	home string
	dir  state.Dir
}

func newAccount(tb testing.TB, folders ...string) account {
	home := realPath(tb.TempDir())
	tb.Setenv("HOME", home)
	tb.Setenv("USERPROFILE", home)
	a := account{tb, home, state.Dir(filepath.Join(home, ".codehands"))}
	for _, folder := range append(folders, ".codehands") {
		a.must(os.MkdirAll(a.path(folder), 0o700))
	}
	return a
}

func (a account) path(name string) string { return filepath.Join(a.home, name) }

func (a account) must(err error) {
	a.Helper()
	if err != nil {
		a.Fatal(err)
	}
}

func (a account) write(text string) { a.must(os.WriteFile(Path(a.dir), []byte(text), 0o600)) }

func (a account) text() string {
	text, err := os.ReadFile(Path(a.dir))
	a.must(err)
	return string(text)
}

func (a account) open(text string) *Store {
	a.Helper()
	a.write(text)
	store, err := Open(a.dir)
	a.must(err)
	a.Cleanup(store.Close)
	return store
}

func (a account) wantNames(store *Store, want string) {
	a.Helper()
	var names []string
	for _, workspace := range store.Current().Workspaces {
		names = append(names, workspace.Name)
	}
	if got := strings.Join(names, " "); got != want {
		a.Errorf("workspaces are %q, want %q (fault: %v)", got, want, store.Fault())
	}
}

func (a account) wantError(err error, want string) {
	a.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		a.Errorf("error is %v, want one with %q", err, want)
	}
}

func TestDefaults(t *testing.T) {
	a := newAccount(t)
	want := &Config{Port: 3100, RateLimit: 6000, Workspaces: []Workspace{{
		Path: a.path("app"), Name: "app", Sandbox: Sandbox{Enabled: true, Network: NetworkAllowlist}, Env: map[string]string{},
	}}}
	if diff := cmp.Diff(want, a.open(`{"workspaces": ["~/app/"], "port": null}`).Current()); diff != "" {
		t.Error(diff)
	}
}

func TestAWorkspaceOverridesTheTopLevel(t *testing.T) {
	a := newAccount(t)
	t.Setenv("CODE", a.path("code"))
	got := a.open(`{
		"sandbox": {"network": "none", "readable": ["~/docs"], "hostPorts": [5432]},
		"allowedHosts": ["a.example"], "allowUnsandboxed": ["git push"], "env": {"A": "1", "B": "$1"},
		"workspaces": [{"path": "${CODE}/x$$y", "name": "x", "readOnly": true,
			"sandbox": {"enabled": false, "hostPorts": []}, "allowedHosts": [], "env": {"A": "2"}}],
	}`).Current().Workspaces
	want := []Workspace{{
		Path: a.path("code/x$y"), Name: "x", ReadOnly: true,
		Sandbox:      Sandbox{Network: NetworkNone, Readable: []string{a.path("docs")}, HostPorts: []int{}},
		AllowedHosts: []string{}, AllowUnsandboxed: []string{"git push"}, Env: map[string]string{"A": "2", "B": "$1"},
	}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{\n\"blockedCommands\": [\"curl http://x//y\"]\n}\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"BOM and CRLF":               "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16":                     wide,
		"comments, trailing commas":  "// note\n{\"blockedCommands\": [/* why */ \"curl http://x//y\",],}\n",
		"a last comment, no newline": clean + "// end",
	} {
		if got := newAccount(t).open(text).Current().BlockedCommands; len(got) != 1 || got[0] != "curl http://x//y" {
			t.Errorf("%s: blockedCommands = %q", name, got)
		}
	}
}

func TestAFaultNamesTheLineAndTheNextStep(t *testing.T) {
	for line2, want := range map[string]string{
		`"workspace": []`:                              `unknown key "workspace"; did you mean "workspaces"?`,
		`"blocked_commands": []`:                       `did you mean "blockedCommands"?`,
		`"Port": 1`:                                    `did you mean "port"?`,
		`"prot": 1`:                                    `did you mean "port"?`,
		`"zzz": 1`:                                     `use one of: allowQueryToken, `,
		`"network": "open"`:                            `it belongs inside "sandbox"`,
		`"workspaces": [{"readonly": true}]`:           `workspaces[0]: unknown key "readonly"; did you mean "readOnly"?`,
		`"port": 1, "port": 2`:                         `"port" is given twice`,
		`"port": "3100"`:                               `port: must be a whole number`,
		`"port": 1.5`:                                  `port: must be a whole number`,
		`"port": 65536`:                                `port: must be a port`,
		`"rateLimit": -1`:                              `rateLimit: must be`,
		`"workspaces": "~/a"`:                          `must be a list`,
		`"workspaces": [null]`:                         `workspaces[0]: must be text`,
		`"workspaces": ["app"]`:                        `not an absolute path`,
		`"workspaces": [{}]`:                           `not an absolute path`,
		`"workspaces": ["$NO_SUCH_VARIABLE/etc"]`:      `$NO_SUCH_VARIABLE is not set`,
		`"workspaces": ["~"]`:                          `holds your whole home`,
		`"workspaces": ["~/a/../.."]`:                  `holds your whole home`,
		`"workspaces": ["~/.codehands/skills"]`:        `CodeHands' own state`,
		`"workspaces": ["C:\Users\me"]`:                `write a backslash in text as \\`,
		`"workspaces": [{"path":"~/*", "name":"a"}]`:   `remove its name`,
		`"workspaces": [{"path":"/a", "machine":"b"}]`: `there is no machine "b"`,
		`"workspaces": [{"path":"~/a", "name":"n"}, {"path":"~/b", "name":"n"}]`:        `workspaces[1].name: another workspace`,
		`"workspaces": [{"path":"~/a", "name":"n"}, {"path":"~/a", "readOnly": true}]`:  `listed twice`,
		`"machines": {"b": {"ssh": "b"}}, "workspaces": [{"path":"~/", "machine":"b"}]`: `is a home or a whole disk`,
		`"sandbox": {"network": "allow-list"}`:                                          `did you mean "allowlist"?`,
		`"sandbox": {"writable": ["tmp"]}`:                                              `sandbox.writable[0]: "tmp" is not`,
		`"allowedHosts": ["https://a.example/"]`:                                        `must be a bare host name`,
		`"blockedCommands": ["re:("]`:                                                   `blockedCommands[0]: `,
		`"env": {"A=B": ""}`:                                                            `cannot be set as a variable`,
		`"workspaces": [{"path":"~/a", "name":"a "}]`:                                   `cannot be a name`,
		`"tunnel": {"provider": "ngrok", "hostname": "https://a.example"}`:              `tunnel.hostname: must be a bare name`,
		`"tunnel": "cloudflare"`:                                                        `did you mean "cloudflared"?`,
		`"allowedHosts": ["*", "*:80", "::1", "*.a.example", "*a.example"]`:             `allowedHosts[4]: must be a bare host name`,
		`"allowedHosts": ["a.example,b.example"]`:                                       `must be a bare host name`,
		`"publicUrl": "hands.example.com"`:                                              `must be an address`,
		`"machines": {"b": {"ssh": "-oProxyCommand=x"}}`:                                `put options in "sshArgs"`,
		`"mcpServers": {"s": {}}`:                                                       `needs either`,
		`"encryptedFileMarkers": ["xyz"]`:                                               `in hex`,
		`"codexBinary": "caf` + "\xe9\"":                                                `save the file as UTF-8`,
		`"port": 1 "desktop": true`:                                                     `missing comma`,
	} {
		a := newAccount(t)
		a.write("{\n" + line2 + "\n}")
		_, err := Open(a.dir)
		a.wantError(err, Path(a.dir)+": line 2")
		a.wantError(err, want)
	}
}

func TestLinksDoNotHideTheHomeOrTheRoot(t *testing.T) {
	a := newAccount(t)
	for name, target := range map[string]string{"home": a.home, "disk": filepath.VolumeName(a.home) + "/"} {
		a.must(os.Symlink(target, a.path(name)))
		a.write(`{"workspaces": ["~/` + name + `"]}`)
		_, err := Open(a.dir)
		a.wantError(err, "cannot be a workspace")
	}
}

func TestAWorkspaceCannotHoldTheLinkedConfig(t *testing.T) {
	a := newAccount(t, "code/dotfiles", "code/app")
	a.must(os.Symlink(a.path("code/dotfiles/config.json"), Path(a.dir)))
	a.wantNames(a.open(`{"workspaces": ["~/code/*"]}`), "app")
	a.wantError(Add(a.dir, Addition{Folder: "~/code"}), "the AI could rewrite it")
}

func TestLimits(t *testing.T) {
	a := newAccount(t)
	if _, err := Open(a.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with no file: %v", err)
	}
	a.open("{}" + strings.Repeat(" ", maxFileBytes-2))
	var paths strings.Builder
	for i := range maxWorkspaces + 1 {
		fmt.Fprintf(&paths, `"~/%d",`, i)
	}
	for text, want := range map[string]string{
		"{}" + strings.Repeat(" ", maxFileBytes-1): "larger than 1 MB",
		strings.Repeat(`["]",/*]*/`, 201):          "more than 200 deep",
		`{"workspaces": [` + paths.String() + "]}": "more than 2000 workspaces",
	} {
		a.write(text)
		_, err := Open(a.dir)
		a.wantError(err, want)
	}
}

func TestNamesAreUniqueAndNeverChangeHands(t *testing.T) {
	a := newAccount(t)
	store := a.open(`{"machines": {"box": {"ssh": "box"}}, "workspaces": [
		"~/work/app", "~/play/app", "~/old/play/app", {"path": "C:\\app", "machine": "box"},
		"~/work/app/", "~/notes", {"path": "~/n", "name": "notes"}, "~/play-app-2"]}`)
	a.wantNames(store, "work-app play-app play-app-3 box-app "+filepath.Base(a.home)+"-notes notes play-app-2")
}

func TestPublicURLIsReducedToItsOrigin(t *testing.T) {
	if got := newAccount(t).open(`{"publicUrl": "https://Hands.example.com:443/mcp/"}`).Current().PublicURL; got != "https://hands.example.com" {
		t.Errorf("publicUrl = %q", got)
	}
}

func TestWindowsVariables(t *testing.T) {
	for written, want := range map[string]string{`%USERPROFILE%\code`: `${USERPROFILE}\code`, `\\wsl$\Ubuntu`: `\\wsl$$\Ubuntu`, `\\wsl$$\Ubuntu`: `\\wsl$$\Ubuntu`} {
		if got := fromPercentForm(written); got != want {
			t.Errorf("%s became %s, want %s", written, got, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(template)
	f.Add(`{"workspaces": [{"path": "/a", "env": {"a/~": ""}}], "tunnel": "ngrok", "machines": {"": {}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		decoded, err := decode("config.json", []byte(text))
		if err == nil {
			_, err = decoded.globals()
		}
		if err != nil && !strings.HasPrefix(err.Error(), "config.json: ") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
