package gate

import (
	"encoding/json"
	"fmt"
	"testing"

	"codehands/execclient/codex/codextest"
	"codehands/router/internal/history"
)

func TestHistoryOnAnotherMachineTellsTheOwnerFromACommand(t *testing.T) {
	f := newFixture(t)
	f.configure(fmt.Sprintf(`"machines": {"far": {"command": ["env"], "codexBinary": %s}}, "workspaces": [{"path": "~/app", "machine": "far"}]`,
		must(json.Marshal(codextest.Binary(t)))))
	f.write("app/lib/a", "first")
	command := func(script string) string {
		run := must(f.workspace("app").trackCommand(t.Context(), script))
		f.works("app", script)
		return fmt.Sprint(run.finish().Files)
	}
	command("true")
	f.write("app/lib/a", "owner")
	f.write("app/lib/b", "owner")
	if got := command("printf model > lib/a; rm README"); got != "[{README deleted} {lib/a modified}]" {
		t.Errorf("changed files: %s", got)
	}
	must(f.workspace("app").Undo(t.Context(), history.Request{}))
	if got := f.read("app/lib/a") + f.read("app/lib/b") + f.read("app/README"); got != "ownerownerhello\n" {
		t.Errorf("after the undo: %q", got)
	}
}
