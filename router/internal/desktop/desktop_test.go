package desktop

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"codehands/policy"
)

func TestTextIsNeverPartOfAScript(t *testing.T) {
	const text = `'"$(canary)`
	for _, system := range []policy.System{policy.Linux, policy.MacOS, policy.Windows} {
		for _, command := range []Command{Open(system, text), Notify(system, text, text)} {
			script := strings.Join(command.Argv, " ")
			if strings.Contains(script, "canary") || !slices.Contains(slices.Collect(maps.Values(command.Env)), text) {
				t.Errorf("%s: %+v", system, command)
			}
			for name := range command.Env {
				if !strings.Contains(script, `"$`+name+`"`) && !strings.Contains(script, "$env:"+name) {
					t.Errorf("%s: %s is unused or unquoted", system, name)
				}
			}
		}
	}
}
