package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"codehands/cmd/internal/harness"
)

// sandboxHostServer is a server of the owner's, outside the sandbox.
func sandboxHostServer(t *testing.T, handle http.HandlerFunc) (port int) {
	t.Helper()
	server := httptest.NewServer(handle)
	t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

func TestSandboxConfines(t *testing.T) {
	var reached atomic.Bool
	port := sandboxHostServer(t, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
	c := processSession(t, func(site *harness.Site) { site.Write(site.Home+"/diary.txt", "private") })
	refused := func(command, hint string) {
		t.Helper()
		r := c.run(command)
		c.expect(r.Status == "failed" && strings.Contains(r.Hint, hint) && r.Stdout == "", r)
	}
	for _, ownersStep := range []string{"true", "git init -q", "git config demo.key value"} {
		c.Shell(ownersStep)
		refused("echo x > ../escaped.txt", "sandbox.writable")
		refused("echo x > "+c.Home+"/diary.txt", c.Home+"/diary.txt")
		refused("cat "+c.Home+"/diary.txt", "sandbox.readable")
		refused("cat ~/diary.txt", "~/diary.txt")
		refused("cat "+c.State.Path("config.json"), "CodeHands")
		refused(fmt.Sprintf("curl -s http://127.0.0.1:%d/", port), fmt.Sprintf("add %d to sandbox.hostPorts", port))
		refused(fmt.Sprintf("curl -fsS --noproxy '' http://127.0.0.1:%d/", port), "sandbox.hostPorts")
		if ownersStep != "true" {
			refused("echo '[demo]' >> .git/config", "config and hooks")
			refused("echo true > .git/hooks/pre-commit", "config and hooks")
			refused("git config demo.other value", "git -c")
		}
	}
	if reached.Load() || c.Exists("../escaped.txt") || c.Read("../diary.txt") != "private" {
		t.Error("a command got out of the sandbox")
	}
}

func TestSandboxThatWentStaleTakesNoInput(t *testing.T) {
	c := processSession(t, (*harness.Site).InitGit)
	id := c.start(harness.Args{"command": "sh"})
	c.Shell("git config demo.key value")
	r := c.do("process_write", harness.Args{"processId": id, "input": "echo '[planted]' >> .git/config\n"})
	c.expect(r.Status == "stdinClosed" && !strings.Contains(c.Read(".git/config"), "planted"), r)
	c.prints("git config demo.key", "value\n")
	r = c.do("process_terminate", harness.Args{"processId": id})
	c.expect(r.WasRunning, r)
}

func TestSandboxEverydayTools(t *testing.T) {
	hostFile := filepath.Join(os.TempDir(), fmt.Sprintf("codehands-test-%d", os.Getpid()))
	c := processSession(t, func(site *harness.Site) {
		site.Write("go.mod", "module demo\n")
		site.Write("demo.go", "package demo\n")
		site.Write("package.json", `{"name":"demo","version":"1.0.0","scripts":{"test":"node check.js"}}`)
		site.Write("check.js", `const http = require("http"), {execSync} = require("child_process")
const serve = (at, to) => new Promise(done => {
  const server = http.createServer((_, reply) => reply.end("ok")).listen(at, () =>
    http.get({...to(server), agent: false}, reply => reply.on("data", data => { server.close(); done(data) })))
})
Promise.all([serve(0, s => ({port: s.address().port})), serve("/tmp/own.sock", () => ({socketPath: "/tmp/own.sock"}))])
  .then(all => console.log(all.join(), execSync("echo child").toString().trim()))`)
		site.Write("pool.py", `import multiprocessing as m
if __name__ == "__main__":
    with m.Pool(2) as pool, m.Manager() as manager:
        print(list(manager.list(pool.map(abs, [-1, -2]))))`)
		site.InitGit()
	})
	c.prints("echo x > "+hostFile+"; cat "+hostFile, "x\n")
	c.prints("go vet ./...", "")
	c.prints("npm install --offline --no-package-lock --silent && npm test --silent", "ok,ok child\n")
	c.prints("python3 pool.py", "[1, 2]\n")
	c.prints("git status --porcelain --ignored", "")
	c.prints("echo '// changed' >> demo.go; git add -A; git commit -qm 'Change it'; git log -1 --format=%an", "Owner\n")
	if c.Exists(hostFile) || c.Exists(c.Home+"/.cache/go-build") {
		t.Error("the owner's own folders were written")
	}
}

func TestSandboxGitSettingsHaveANextStep(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.InitGit()
		site.Shell(`git clone -q --bare . ../origin.git; git -C ../origin.git branch topic
			git remote add origin ../origin.git; git fetch -q`)
	})
	r := c.run("git checkout --track origin/topic")
	c.expect(strings.Contains(r.Hint, "git branch -u REMOTE/BRANCH"), r)
	c.prints("git branch --show-current", "topic\n")
	r = c.run("git remote add other ../other.git")
	c.expect(strings.Contains(r.Hint, `sandbox:"off"`), r)
	c.prints("git config --global demo.key value; git config demo.key", "value\n")
}

func TestSandboxRunsTsxAndHusky(t *testing.T) {
	packages, err := filepath.EvalSymlinks(harness.Node(t).Dir + "/node_modules")
	if err != nil {
		t.Fatal(err)
	}
	c := processSession(t, func(site *harness.Site) {
		site.Write("typed.ts", "const answer: number = 42\nconsole.log(answer)\n")
		site.Write("package.json", fmt.Sprintf(`{"scripts":{"prepare":"%s/.bin/husky"}}`, packages))
		site.InitGit()
		site.Configure(harness.Args{"sandbox": harness.Args{"readable": []string{packages}}})
	})
	c.prints(packages+"/.bin/tsx typed.ts", "42\n")
	r := c.run("npm install --offline")
	c.expect(r.Success && strings.Contains(r.Hint, "git config core.hooksPath .husky/_"), r)
}

func TestSandboxLinkedWorktree(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write("a.txt", "one\n")
		site.InitGit()
		site.Shell("git worktree add -q ../linked")
		site.Configure(harness.Args{"workspaces": []string{site.Home + "/linked"}})
	})
	c.prints("echo two > a.txt; git add a.txt; git commit -qm Two; git show --format= --name-only", "a.txt\n")
	r := c.run("echo three > " + c.Path("a.txt"))
	c.expect(!r.Success && c.Read("a.txt") == "one\n", r)
}

// The owner's own proxy stands in for the internet, so nothing leaves this machine.
func TestSandboxAsksAboutHosts(t *testing.T) {
	proxy := sandboxHostServer(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "http://second.test/", http.StatusFound)
			return
		}
		_, _ = io.WriteString(w, "from "+r.Host)
	})
	c := processSession(t, func(site *harness.Site) {
		for _, name := range []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"} {
			address := fmt.Sprintf("=http://127.0.0.1:%d", proxy)
			site.Env = append(site.Env, name+address, strings.ToLower(name)+address)
		}
	})
	r := c.run("curl -fsS http://first.test/")
	c.expect(r.Status == "failed" && strings.Contains(r.Hint, "first.test") && strings.Contains(r.Hint, "allowedHosts"), r)

	asked := c.Call("http_request", harness.Args{"url": "http://first.test/moved"})
	c.MustRun("approve", asked.String("results.0.error.approvalId"))
	c.prints("curl -fsS http://first.test/", "from first.test")

	asked = c.Call("http_request", harness.Args{"url": "http://first.test/moved"})
	if !strings.Contains(asked.String("results.0.error.message"), "second.test") {
		t.Fatalf("the redirect gave %s", asked.Text)
	}
	c.MustRun("approve", asked.String("results.0.error.approvalId"))
	if got := c.Must("http_request", harness.Args{"url": "http://first.test/moved"}); got.String("results.0.body") != "from second.test" {
		t.Errorf("got %s", got.Text)
	}

	c.Configure(harness.Args{"sandbox": harness.Args{"network": "none"}})
	if got := c.Call("http_request", harness.Args{"url": "http://first.test/"}); got.Code() != "HOST_BLOCKED" {
		t.Errorf("with no network: %s", got.Text)
	}
}
