package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// A rule forbids the packages under from to import those under any of the prefixes.
var importRules = []struct {
	from      string
	forbidden []string
	except    string
	why       string
}{
	{
		from:      "codehands/router/internal/tools",
		forbidden: []string{"codehands/execclient", "os", "net", "syscall", "io/ioutil", "golang.org/x/sys"},
		why:       "a tool reaches a machine only through the gate, where policy is applied",
	},
	{
		from:      "codehands/router/internal/toolkit",
		forbidden: []string{"codehands/execclient", "os", "net", "syscall"},
		why:       "it would hand tools a way around the gate",
	},
	{
		from:      "codehands/router/internal/gate",
		forbidden: []string{"codehands/router/internal/tools", "codehands/router/internal/toolkit"},
		why:       "imports run one way: cmd, router, tools, gate",
	},
	{
		from:      "codehands/policy",
		forbidden: []string{"codehands/router", "codehands/execclient", "os/exec", "net/http"},
		why:       "policy only decides, so that its tests need no machine",
	},
	{
		from:      "codehands/patchhelper",
		forbidden: []string{"codehands/router", "codehands/execclient", "os", "net"},
		why:       "patchhelper only turns text into text",
	},
	{
		from:      "codehands/execclient",
		forbidden: []string{"codehands/router"},
		why:       "execclient knows exec-server and nothing of who calls it",
	},
	{
		from:      "codehands/stdioadapter",
		forbidden: []string{"codehands/execclient", "codehands/policy", "codehands/router/config", "github.com/modelcontextprotocol"},
		why:       "the adapter is a relay with no tools or rules of its own",
	},
	{
		from:      "codehands",
		forbidden: []string{"tailscale.com/tsnet"},
		except:    "codehands/router/tunnel",
		why:       "tsnet brings hundreds of packages, so it stays in one place",
	},
}

func under(path, prefix string) bool { return path == prefix || strings.HasPrefix(path, prefix+"/") }

func TestImportsRunOneWay(t *testing.T) {
	harness.Binary(t) // ties this test's cached result to the sources
	for _, system := range []string{"linux", "darwin", "windows"} {
		list := exec.CommandContext(t.Context(), "go", "list", "-e", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "codehands/...")
		list.Env = append(list.Environ(), "GOOS="+system)
		output, err := list.Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, rule := range importRules {
			checked := 0
			for line := range strings.Lines(string(output)) {
				names := strings.Fields(line)
				if !under(names[0], rule.from) || under(names[0], rule.except) {
					continue
				}
				checked++
				for _, imported := range names[1:] {
					if slices.ContainsFunc(rule.forbidden, func(prefix string) bool { return under(imported, prefix) }) {
						t.Errorf("%s imports %s on %s: %s", names[0], imported, system, rule.why)
					}
				}
			}
			if checked == 0 {
				t.Errorf("no package is under %s", rule.from)
			}
		}
	}
}
