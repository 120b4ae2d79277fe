package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// homeToolchain is where an owner keeps Node.js and Go, and the file that alone puts them on PATH.
type homeToolchain struct{ name, node, golang, profile, transport string }

// install links the machine's own copies into the home, and returns a program that runs
// codehands as its owner with a bare PATH. For root that is a user id which nobody has.
func (h homeToolchain) install(t *testing.T, site *harness.Site) (codehands string) {
	t.Helper()
	site.Write("../.profile", ". ~/.bashrc\n")
	site.Write("../"+h.profile, fmt.Sprintf("PATH=$HOME/%s/bin:$HOME/%s/bin:$PATH\n", h.node, h.golang))
	site.Configure(harness.Args{"codexBinary": site.Home + "/codex/bin/codex"})
	handOver, become := "true", ""
	if os.Geteuid() == 0 {
		handOver, become = "chown -R 61234:61234 ~", "setpriv --reuid 61234 --regid 61234 --clear-groups"
	}
	// The hand-over comes first, since a hard link shares its owner with the original.
	site.Shell(fmt.Sprintf(`cd; goroot=$(go env GOROOT) node=%q go=%q
		mkdir -p "$node/bin" "$node/lib/node_modules" "$go"; %s
		place() { cp -RlL "$1" "$2" 2>/dev/null || cp -RLf "$1" "$2"; }
		place "$(command -v node)" "$node/bin"
		place "$(dirname "$(realpath "$(command -v npm)")")/../." "$node/lib/node_modules/npm"
		for tool in npm npx; do ln -s ../lib/node_modules/npm/bin/$tool-cli.js "$node/bin/$tool"; done
		place "$goroot/." "$go"; place %q/. codex; place %q codehands`, h.node, h.golang, handOver, harness.Codex(t).Root, harness.Binary(t)))
	site.Write("../as-owner", "#!/bin/sh\nexec env -u GOROOT PATH=/usr/bin:/bin SHELL=/bin/bash "+become+` ~/codehands "$@"`)
	site.Shell("chmod +x ~/as-owner")
	return site.Home + "/as-owner"
}

func (h homeToolchain) connect(t *testing.T, site *harness.Site) *harness.Client {
	t.Helper()
	codehands := h.install(t, site)
	settings := harness.Args{"binary": codehands}
	if h.transport == "http" {
		site.Write("../printed", "")
		router := exec.CommandContext(t.Context(), "sh", "-c", `exec "$0" start > printed 2>&1`, codehands)
		router.Dir, router.Env = site.Home, site.Env
		if err := router.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = router.Wait() })
		harness.Eventually(t, "it serves", func() bool { return strings.Contains(site.Read("../printed"), "/mcp") })
		settings["url"], settings["token"] = site.URL("/mcp"), strings.TrimSpace(site.Shell("~/as-owner token"))
	}
	return officialConnect(t, site, settings)
}

func TestOfficialClientWorksForAnOrdinaryUser(t *testing.T) {
	t.Parallel()
	for _, toolchain := range []homeToolchain{
		{name: "nvm", node: ".nvm/versions/node/v22", golang: "sdk/go", profile: ".bashrc", transport: "http"},
		{name: "tarballs", node: "node-linux", golang: ".local/go", profile: ".profile", transport: "stdio"},
	} {
		for _, project := range officialProjects {
			t.Run(fmt.Sprint(project.name, " from ", toolchain.name, " over ", toolchain.transport), func(t *testing.T) {
				t.Parallel()
				site := project.site(t)
				client := toolchain.connect(t, site)
				found := officialRun(t, client, `[ "$(id -u)" != 0 ] && command -v node npm && go env GOROOT`)
				officialExpect(t, found, fmt.Sprintf(`%[1]s/%[2]s/bin/node\n%[1]s/%[2]s/bin/npm\n%[1]s/%[3]s\n`, site.Home, toolchain.node, toolchain.golang))
				project.work(t, site, client)
				officialServerAndREPL(t, func(tool string, args harness.Args) harness.Result { return client.Must(tool, args) })
			})
		}
	}
}
