package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestADevServerAnswersAtTheAddressThatItPrints(t *testing.T) {
	c := processSession(t, func(site *harness.Site) { site.Write("a.txt", "served") })
	port := harness.FreePort(t)
	c.start(harness.Args{"command": fmt.Sprint("python3 -m http.server -b 127.0.0.1 ", port), "waitForPort": port})
	address := fmt.Sprintf("http://0.0.0.0:%d/a.txt", port)
	c.prints("curl -fsS "+address, "served")
	if got := c.Call("http_request", harness.Args{"url": address}); got.String("results.0.body") != "served" {
		t.Errorf("got %s", got.Text)
	}
}

// A script stands in for Maven, and the owner's proxy for the internet.
func TestJavaBuildsAreToldOfTheHomeAndTheProxy(t *testing.T) {
	proxy := sandboxHostServer(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "from "+r.Host) })
	c := processSession(t, func(site *harness.Site) {
		address := fmt.Sprintf("=http://127.0.0.1:%d", proxy)
		site.Env = append(site.Env, "HTTP_PROXY"+address, "http_proxy"+address)
		site.Configure(harness.Args{"allowedHosts": []string{"repository.test"}})
		site.Write("build.sh", `property() { printf '%s\n' $MAVEN_OPTS | sed -n "s/^-D$1=//p"; }
			test "$(property user.home)" = "$HOME" &&
			curl -fsS -x "$(property http.proxyHost):$(property http.proxyPort)" http://repository.test/`)
	})
	c.prints("sh build.sh", "from repository.test")
}

func TestSubmodulesAreCheckedOutByTheStepThatTheHintNames(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write("a.txt", "in the library\n")
		site.InitGit()
		site.Shell(`git clone -q --bare . .git/library.git
			git config -f .gitmodules submodule.lib.path lib; git config -f .gitmodules submodule.lib.url "$PWD/.git/library.git"
			git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),lib"; git add .gitmodules; git commit -qm Library`)
	})
	c.prints("git config --global protocol.file.allow always", "")
	_, step, _ := strings.Cut(c.run("git submodule update --init").Hint, "`")
	step, _, _ = strings.Cut(step, "`")
	c.prints(step+" -q && cat lib/a.txt", "in the library\n")
}
