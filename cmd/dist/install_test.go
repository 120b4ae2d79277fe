//go:build install && unix

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"codehands/cmd/internal/harness"
)

const nobody = 65534

// newcomer is an ordinary user with an empty home, outside the checkout. Of this
// user's set-up they have only the programs on PATH and the way to the registries.
type newcomer struct {
	t               *testing.T
	home, downloads string
	env             []string
}

func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	text, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, text)
	}
	return strings.TrimSpace(string(text))
}

func newNewcomer(t *testing.T) newcomer {
	base, err := os.MkdirTemp("", "codehands-install")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { output(t, exec.Command("sh", "-c", `chmod -R u+w "$0" && rm -r "$0"`, base)) })
	n := newcomer{t: t, home: filepath.Join(base, "home"), downloads: filepath.Join(base, "downloads")}
	output(t, exec.Command("mkdir", n.home, n.downloads))
	n.env = []string{
		"HOME=" + n.home, "DOWNLOADS=" + n.downloads, "SHELL=/bin/sh",
		"PATH=" + filepath.Join(n.home, ".local/bin") + ":" + os.Getenv("PATH"),
		"GOPROXY=" + output(t, exec.Command("go", "env", "GOPROXY")),
		"npm_config_registry=" + output(t, exec.Command("npm", "config", "get", "registry")),
	}
	for _, name := range []string{"HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"} {
		if value, set := os.LookupEnv(name); set {
			n.env = append(n.env, name+"="+value)
		}
	}
	return n
}

// moveIn hands over the home and the downloads. Root has to become someone else.
func (n newcomer) moveIn() {
	if os.Geteuid() == 0 {
		output(n.t, exec.Command("chown", "-R", fmt.Sprint(nobody, ":", nobody), filepath.Dir(n.home)))
	}
}

func (n newcomer) command(script string) *exec.Cmd {
	command := exec.Command("sh", "-ec", script)
	command.Dir, command.Env = n.home, n.env
	if os.Geteuid() == 0 {
		command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return command
}

func (n newcomer) run(script string) string {
	n.t.Helper()
	return output(n.t, n.command(script))
}

// fixABug has a client read, change, test and commit through the installed CodeHands.
func (n newcomer) fixABug(server string) {
	n.run(`git config --global user.name Newcomer; git config --global user.email new@example.com
		git init -q project; cd project
		echo '{"scripts": {"test": "node test.js"}}' >package.json
		echo 'exports.sum = (a, b) => a - b' >sum.js
		echo 'require("assert").equal(require("./sum").sum(2, 2), 4)' >test.js
		git add .; git commit -qm Start`)
	n.t.Cleanup(func() { _ = n.command("codehands stop").Run() })
	n.run(fmt.Sprintf(`mkdir -m 700 .codehands; echo '{"port": %d}' >.codehands/config.json; codehands doctor`, harness.FreePort(n.t)))

	client := harness.NewStdioClient(n.t, n.command(server))
	source := client.Must("fs_readFile", harness.Args{"path": "sum.js"}).String("results.0.content")
	if before := client.Call("process_run", harness.Args{"command": "npm test"}); before.Int("results.0.exitCode") == 0 {
		n.t.Fatalf("the test passes before the fix: %s", before.Text)
	}
	client.Must("fs_writeFile", harness.Args{"path": "sum.js", "content": strings.Replace(source, "a - b", "a + b", 1)})
	client.Must("process_run", harness.Args{"requests": []harness.Args{{"command": "npm test"}, {"command": "git commit -am Fix"}}})
	if log := n.run("git -C project status --short; git -C project log -1 --format='%an: %s'"); log != "Newcomer: Fix" {
		n.t.Errorf("the project is left at %q", log)
	}
}

func TestInstallFromARelease(t *testing.T) {
	n := newNewcomer(t)
	t.Chdir(harness.Root(t))
	if err := release("1.2.3", []string{runtime.GOOS + "/" + runtime.GOARCH}, n.downloads); err != nil {
		t.Fatal(err)
	}
	bundle, unpacked := filepath.Join(n.downloads, "codehands_1.2.3_"+runtime.GOOS+"_"+runtime.GOARCH+".mcpb"), filepath.Join(n.downloads, "bundle")
	output(t, exec.Command(".ci/node/node_modules/.bin/mcpb", "unpack", bundle, unpacked))
	output(t, exec.Command(".ci/node/node_modules/.bin/mcpb", "validate", unpacked))
	n.moveIn()

	n.run(`(cd "$DOWNLOADS" && sha256sum -c checksums.txt)
		mkdir -p .local/bin && tar -xzf "$DOWNLOADS"/*.tar.gz -C .local/bin codehands`)
	if version := n.run("codehands version"); !strings.Contains(version, "1.2.3") {
		t.Errorf("version = %q", version)
	}
	n.fixABug("codehands add project >&2; exec codehands stdio")

	n.run("codehands stop; codehands remove project")
	fromBundle := harness.NewStdioClient(t, n.command(`exec "$DOWNLOADS/bundle/codehands" stdio "$HOME/project"`))
	fromBundle.Must("fs_readFile", harness.Args{"path": "sum.js"})
}

func TestInstallFromAClone(t *testing.T) {
	n := newNewcomer(t)
	output(t, exec.Command("git", "clone", "-q", "--bare", "--no-local", harness.Root(t), filepath.Join(n.downloads, "codehands.git")))
	n.moveIn()
	n.run(`git clone -q "file://$DOWNLOADS/codehands.git" source && make -C source install && rm -rf source`)
	n.fixABug("codehands add project >&2; exec codehands stdio")
}
