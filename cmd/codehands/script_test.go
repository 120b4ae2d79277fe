package main

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"codehands/cmd/internal/harness"
)

// TestScripts runs the terminal sessions in testdata/script. In each, $HOME is
// empty, $PORT is free, and `configure KEYS` writes a config with Codex and that port.
func TestScripts(t *testing.T) {
	binary, codex := harness.Binary(t), harness.Codex(t).Binary
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			home := filepath.Join(env.WorkDir, "home")
			env.Setenv("HOME", home)
			env.Setenv("PORT", strconv.Itoa(harness.FreePort(t)))
			env.Setenv("PATH", filepath.Dir(binary)+string(os.PathListSeparator)+env.Getenv("PATH"))
			return os.MkdirAll(home, 0o700)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"configure": func(script *testscript.TestScript, _ bool, keys []string) {
				keys = append(keys, `"port": `+script.Getenv("PORT"), `"codexBinary": `+strconv.Quote(codex))
				dir := filepath.Join(script.Getenv("HOME"), ".codehands")
				script.Check(os.MkdirAll(dir, 0o700))
				script.Check(os.WriteFile(filepath.Join(dir, "config.json"), []byte("{"+strings.Join(keys, ",\n")+"}"), 0o600))
			},
			// `serving` waits for a `codehands start` in the background.
			"serving": func(script *testscript.TestScript, _ bool, _ []string) {
				harness.Eventually(t, "codehands start serves", func() bool {
					return script.Exec("codehands", "status") == nil && strings.Contains(script.ReadFile("stdout"), "/mcp")
				})
			},
		},
	})
}
