package gate

import (
	"crypto/rand"
	"runtime"
	"testing"

	"codehands/execclient/codex/codextest"
)

// masks runs a script in the workspace as the owner, with a new secret in $V, and reports whether that is then masked.
func (f *fixture) masks(script string) bool {
	value := rand.Text()
	f.owner("cd app; V=" + value + "; " + script)
	return f.workspace("app").Masker().MaskString(value) != value
}

func TestEnvFilesAreFoundBelowAThousandFolders(t *testing.T) {
	for name, settings := range map[string]string{
		"here":            `"workspaces": ["~/app"]`,
		"another machine": `"workspaces": [{"path": "~/app", "machine": "far"}], "machines": {"far": {"command": ["env"], "codexBinary": "` + codextest.Binary(t) + `"}}`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.configure(settings)
			f.write("app/in/1100/node_modules/left-pad/.env", "KEY=a-published-fixture")
			if !f.masks("mkdir -p in/1100/vendor; (cd in; seq -w 1099 | xargs mkdir); echo KEY=$V > in/1100/vendor/Prod.ENV") {
				t.Error("it was not learnt")
			}
			if f.workspace("app").Masker().Holds([]byte("a-published-fixture")) {
				t.Error("a dependency's file was learnt")
			}
		})
	}
}

func TestAChangeBelowAThousandFoldersIsKnownAtOnce(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere it waits for the next search")
	}
	f := newFixture(t)
	f.masks("mkdir -p in/1100/deep node_modules; (cd in; seq -w 1099 | xargs mkdir); echo > node_modules/values; ln -s ../../node_modules/values in/1100/.env")
	for _, script := range []string{
		"echo KEY=$V > in/1100/deep/.env",
		"echo KEY=$V >> in/1100/deep/.env",
		"echo KEY=$V > saved; mv saved in/1100/deep/.env",
		"echo KEY=$V > node_modules/values",
		"echo KEY=$V > saved; mv saved node_modules/values",
		"mkdir -p in/1100/deep/a/b; echo KEY=$V > in/1100/deep/a/b/.env",
		"mv in out; echo KEY=$V > out/1100/deep/a/.env",
		"echo KEY=$V > out/1100/deep/a/b/.env.local",
		"cd ..; mv app old; mkdir -p app/a; echo KEY=$V > app/a/.env",
	} {
		if !f.masks(script) {
			t.Errorf("not learnt after: %s", script)
		}
	}
}
