package gate

import (
	"testing"

	"codehands/execclient/codex/codextest"
)

// outputFirst runs a server. Once the file "armed" exists, the next process's
// first output overtakes the reply to its start, as it can on a busy machine.
const outputFirst = `#!/bin/sh
"$@" | while IFS= read -r line; do
	if [ -e "$HOME/armed" ]; then
		case $line in
		*'"result"'*processId*) held=$line; continue ;;
		*process/output*) rm "$HOME/armed"; printf '%s\n' "$line" ${held:+"$held"}; continue ;;
		esac
	fi
	printf '%s\n' "$line"
done
`

func TestARelayMayBeReadyBeforeItsStartIsAnswered(t *testing.T) {
	f := newFixture(t)
	f.write("output-first", outputFirst)
	f.write("helper", "#!/bin/sh\nhead -c 7 /dev/zero; exec cat\n") // the frame that says "ready"
	f.configure(`"workspaces": [{"path": "~/app", "machine": "far", "readOnly": true, "sandbox": {"enabled": false}}],
		"machines": {"far": {"command": ["` + f.home + `/output-first"], "codexBinary": "` + codextest.Binary(t) + `"}}`)
	w := f.workspace("app")
	l := must(w.unconfined(t.Context()))
	l.login.Helper = f.home + "/helper"
	f.write("armed", "")
	if _, err := w.relay(t.Context(), l); err != nil {
		t.Fatal(err)
	}
	f.want("armed", "missing")
}
