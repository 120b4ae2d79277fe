package e2e

import (
	"bytes"
	"image"
	"image/png"
	"regexp"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// editingToken is shaped like a GitHub token. It is in two parts so that no scanner takes it for one.
const editingToken = "ghp_" + "Zq8xT2mK9vLp4RwN7cYb3HdJ6sFg1AeU5oXi"

func editingPatch(body string) harness.Args {
	return harness.Args{"patch": "*** Begin Patch\n" + body + "*** End Patch\n"}
}

func editingEdit(path, oldText, newText string) harness.Args {
	return harness.Args{"path": path, "edits": []harness.Args{{"oldText": oldText, "newText": newText}}}
}

func editingUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func editingSite(t *testing.T) (*harness.Site, *harness.Client) {
	site := harness.New(t)
	site.Start()
	return site, site.HTTP()
}

func TestEditsAndPatchesKeepTheRestOfTheFile(t *testing.T) {
	site, client := editingSite(t)
	for _, c := range []struct{ name, before, oldText, newText, hunk, after string }{
		{"crlf", "red\r\ngreen\r\n", "red\n", "red\nblue\n", " red\n+blue\n", "red\r\nblue\r\ngreen\r\n"},
		{"bom", "\ufeffsize=3\n", "size=3", "size=4", "-size=3\n+size=4\n", "\ufeffsize=4\n"},
		{"utf16", editingUTF16("mode=on\r\n"), "on", "off", "-mode=on\n+mode=off\n", editingUTF16("mode=off\r\n")},
		{"legacy", "caf\xe9\nn=1\n", "n=1", "n=2", "-n=1\n+n=2\n", "caf\xe9\nn=2\n"},
		{"tabs", "\treturn 1\n", "    return 1", "    return 2", "-    return 1\n+    return 2\n", "\treturn 2\n"},
		{"unterminated", "one\ntwo", "one", "1", "-one\n+1\n", "1\ntwo"},
		{"anchor", "[a]\n[b]\n", "[a]", "[a]\nk=1", "@@ [a]\n+k=1\n", "[a]\nk=1\n[b]\n"},
	} {
		for tool, args := range map[string]harness.Args{
			"fs_edit":       editingEdit(c.name, c.oldText, c.newText),
			"fs_applyPatch": editingPatch("*** Update File: " + c.name + "\n" + c.hunk),
		} {
			site.Write(c.name, c.before)
			result := client.Must(tool, args)
			if got := site.Read(c.name); got != c.after {
				t.Errorf("%s, %s: got %q, want %q", c.name, tool, got, c.after)
			}
			if noted := strings.Contains(result.Text, `"notes"`); noted != (c.name == "tabs") {
				t.Errorf("%s, %s: %s", c.name, tool, result.Text)
			}
		}
	}

	site.Write("menu", "caf\xe9\n")
	named := editingEdit("menu", "café", "thé")
	named["encoding"] = "latin1"
	if client.Must("fs_edit", named); site.Read("menu") != "th\xe9\n" {
		t.Errorf("with a named encoding: %q", site.Read("menu"))
	}
}

func TestEditIsAllOrNothing(t *testing.T) {
	site, client := editingSite(t)
	site.Write("real.sh", "one\ntwo\n")
	site.Shell("chmod 755 real.sh; ln -s real.sh link")

	failed := client.Call("fs_edit", harness.Args{"path": "link", "edits": []harness.Args{{"oldText": "one", "newText": "1"}, {"oldText": "twoo", "newText": "2"}}})
	if failed.Code() != "NO_MATCH" || !strings.Contains(failed.String("results.0.error.message"), "2|two") {
		t.Errorf("a failed edit: %s", failed.Text)
	}
	trial := editingEdit("link", "two", "2")
	trial["dryRun"] = true
	if result := client.Must("fs_edit", trial); result.String("results.0.diff") != "@@ -1,2 +1,2 @@\n one\n-two\n+2\n" || result.Get("step") != nil {
		t.Errorf("a dry run: %s", result.Text)
	}
	if got := site.Read("real.sh"); got != "one\ntwo\n" {
		t.Fatalf("the file changed to %q", got)
	}
	client.Must("fs_edit", editingEdit("link", "two", "2"))
	site.Shell("test -L link; test -x real.sh; grep -qx 2 real.sh")

	site.Write("image.bin", "a\x00b")
	for path, want := range map[string]string{"image.bin": "BINARY_FILE", "real.shh": "NOT_FOUND", "../x": "OUTSIDE_WORKSPACE", ".": "NOT_A_FILE"} {
		if result := client.Call("fs_edit", editingEdit(path, "a", "b")); result.Code() != want {
			t.Errorf("%s: %s", path, result.Text)
		}
	}
}

func TestPatchIsAllOrNothing(t *testing.T) {
	site, client := editingSite(t)
	site.Write("a.txt", "a\n")
	site.Write("notes.txt", "keep\n")
	site.Write("run.sh", "x\nx\n")
	site.Shell("chmod 755 run.sh")
	const first = "*** Update File: a.txt\n-a\n+b\n*** Add File: deep/new.txt\n+new\n"
	for rest, want := range map[string]string{
		"*** Add File: notes.txt\n+lost\n":                  "ALREADY_EXISTS",
		"*** Update File: run.sh\n*** Move to: notes.txt\n": "ALREADY_EXISTS",
		"*** Update File: run.sh\n-x\n+y\n":                 "AMBIGUOUS_MATCH",
		"*** Update File: run.sh\n-z\n":                     "NO_MATCH",
		"*** Update File: run.sh\nx\n":                      "INVALID_PATCH",
		"*** Delete File: absent\n":                         "NOT_FOUND",
		"*** Add File: folder/\n":                           "NOT_A_FILE",
		"*** Add File: ../outside\n+x\n":                    "OUTSIDE_WORKSPACE",
		"*** Add File: deep/new.txt/inner\n+x\n":            "NOT_A_DIRECTORY",
	} {
		result := client.Call("fs_applyPatch", editingPatch(first+rest))
		if result.Code() != want || result.Bool("partialApplied") || site.Read("a.txt") != "a\n" || site.Read("notes.txt") != "keep\n" || site.Exists("deep") {
			t.Fatalf("%q: want %s and no change, got %s", rest, want, result.Text)
		}
	}

	if client.Must("fs_applyPatch", harness.Args{"patch": "--- a/fresh\n+++ b/fresh\n@@ -0,0 +1 @@\n+x\n"}); site.Read("fresh") != "x\n" {
		t.Error("a diff against nothing made no file")
	}

	whole := editingPatch(first + "*** Update File: run.sh\n*** Move to: bin/run\n x\n-x\n*** Add File: notes.txt\n+replaced\n*** Delete File: a.txt\n")
	whole["allowOverwrite"], whole["dryRun"] = true, true
	const changes = `[{"operation":"update","path":"a.txt"},{"operation":"add","path":"deep/new.txt"},{"operation":"move","path":"run.sh","movePath":"bin/run"},` +
		`{"operation":"add","path":"notes.txt","overwritten":true},{"operation":"delete","path":"a.txt"}]`
	if result := client.Must("fs_applyPatch", whole); !strings.Contains(result.Text, changes) || site.Exists("bin") {
		t.Errorf("a dry run: %s", result.Text)
	}
	whole["dryRun"] = false
	client.Must("fs_applyPatch", whole)
	if got := site.Shell("test -x bin/run; test ! -e run.sh; test ! -e a.txt; cat bin/run notes.txt deep/new.txt"); got != "x\nreplaced\nnew\n" {
		t.Errorf("the files hold %q", got)
	}
}

func TestPatchTakesGitsOwnDiff(t *testing.T) {
	site, client := editingSite(t)
	site.Shell(`mkdir app; cd app; seq 40 > long; seq 50 90 > 'old name'; printf 'a\r\nb' > dos; echo x > gone; printf '\357\273\277x\n' > bom; echo x | tee run > plain; chmod +x plain`)
	site.InitGit()
	diff := site.Shell(`cd app; sed -i 's/^3$/three/; /^30$/d' long; git mv 'old name' café; echo 91 >> café; printf 'a\r\nc\r\n' > dos
		chmod +x run long; chmod -x plain; echo x > script; chmod +x script; rm gone; printf 'new\r\n' > new; : > empty; sed -i s/x/y/ bom; git add -A; git diff --cached --relative`)
	want := site.Shell("git write-tree; git reset -q --hard")
	defer func() {
		if client.Must("history_undo", nil); site.Shell("git add -A; git status --short") != "" {
			t.Errorf("undo left\n%s", site.Shell("git diff --cached"))
		}
	}()
	client.Must("fs_applyPatch", harness.Args{"patch": diff, "cwd": "app"})
	if got := site.Shell("git add -A; git write-tree"); got != want {
		t.Errorf("the tree differs after\n%s\nwhich gave\n%s", diff, site.Shell("git diff --cached"))
	}
}

func TestEditsSeeOnlyPlaceholders(t *testing.T) {
	site, client := editingSite(t)
	site.Write("app.conf", "secret = "+editingToken+"\nport = 1\n")
	read := client.Must("fs_readFile", harness.Args{"path": "app.conf"})
	placeholder := regexp.MustCompile(`\[secret:\w+\]`).FindString(read.Text)
	everywhere := harness.Args{"path": "app.conf", "edits": []harness.Args{{"oldText": "secret", "newText": "token", "replaceAll": true}}}
	for i, c := range []struct {
		tool string
		args harness.Args
		code string
	}{
		{"fs_edit", editingEdit("app.conf", placeholder+"\nport = 1", placeholder+"\nport = 2"), ""},
		{"fs_applyPatch", editingPatch("*** Update File: app.conf\n secret = " + placeholder + "\n-port = 2\n+port = 3\n"), ""},
		{"fs_edit", editingEdit("app.conf", editingToken+"\nport = 3", editingToken+"\nport = 4"), ""},
		{"fs_edit", everywhere, ""},
		{"fs_edit", editingEdit("app.conf", "= ghp_", "= "), "NO_MATCH"},
		{"fs_applyPatch", editingPatch("*** Update File: app.conf\n-token = other\n"), "NO_MATCH"},
		{"fs_applyPatch", editingPatch("*** Add File: copy\n+" + placeholder + "\n"), "SECRET_PLACEHOLDER"},
	} {
		if result := client.Call(c.tool, c.args); result.Code() != c.code || strings.Contains(result.Text, editingToken[4:12]) {
			t.Errorf("call %d: %s", i, result.Text)
		}
	}
	if got := site.Read("app.conf"); got != "token = "+editingToken+"\nport = 4\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestPatchMayQuotePartOfAKey(t *testing.T) {
	site, client := editingSite(t)
	body := strings.Repeat("aB3d", 16) + "\n"
	key := "-----BEGIN " + "PRIVATE KEY-----\n" + body + "-----END " + "PRIVATE KEY-----\n"
	site.Write("fixture", key+"n=1\n")
	client.Must("fs_applyPatch", editingPatch("*** Update File: fixture\n "+body+" -----END "+"PRIVATE KEY-----\n-n=1\n+n=2\n"))
	if got := site.Read("fixture"); got != key+"n=2\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestEditingOnAnotherMachine(t *testing.T) {
	far := harness.BehindSSH(t)
	far.Write(".gitignore", "out/*\n")
	far.Write("run", "echo one\r\n")
	far.InitGit()
	far.Write("out/log", "two\n")
	var picture bytes.Buffer
	if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 3, 2))); err != nil {
		t.Fatal(err)
	}
	far.Write("out/a.png", picture.String())
	_, client := machinesConnect(t, far)
	b := suiteBed{t, far.Site, client}

	b.Must("fs_applyPatch", harness.Args{"patch": "diff --git a/run b/run\nold mode 100644\nnew mode 100755\n--- a/run\n+++ b/run\n@@ -1 +1 @@\n-echo one\n+echo two\n"})
	b.Must("fs_applyPatch", editingPatch("*** Update File: run\n*** Move to: bin/run\n"))
	b.holds("bin/run", "echo two\r\n")
	far.Shell("test -x bin/run")
	b.has(b.Must("view_image", harness.Args{"path": "out/a.png"}), harness.Args{"width": 3})
	for _, c := range []struct{ args, want harness.Args }{
		{harness.Args{"mode": "overview"}, harness.Args{"fileCount": 2, "changedFileCount": 2}},
		{harness.Args{"mode": "tree"}, harness.Args{"total": 4, "entries.3.path": "bin/run"}},
		{harness.Args{"mode": "search", "query": "two"}, harness.Args{"total": 1, "matches.0.text": "echo two"}},
		{harness.Args{"mode": "search", "query": "two", "path": "out"}, harness.Args{"matches.0.path": "out/log"}},
		{harness.Args{"mode": "changes", "includeDiff": true}, harness.Args{"changes.0.deleted": 1, "changes.1.added": 1}},
		{harness.Args{"mode": "scan"}, harness.Args{"total": 0}},
	} {
		b.has(b.Must("repo_query", c.args), c.want)
	}
}

func TestViewImage(t *testing.T) {
	site, client := editingSite(t)
	var wide bytes.Buffer
	if err := png.Encode(&wide, image.NewGray(image.Rect(0, 0, 3136, 100))); err != nil {
		t.Fatal(err)
	}
	site.Write("Shot 8.00\u202fAM.png", wide.String())
	if result := client.Call("view_image", harness.Args{"path": "Shot 8.00 AM.png"}); !strings.Contains(result.String("error.message"), "202") {
		t.Errorf("a look-alike name: %s", result.Text)
	}

	site.Write("wide.png", wide.String())
	raw, err := client.Request(t.Context(), "tools/call", harness.Args{"name": "view_image", "arguments": harness.Args{"path": "wide.png"}})
	if err != nil || !bytes.Contains(raw, []byte(`\"width\":1568,\"height\":50`)) || !bytes.Contains(raw, []byte(`"data":"iVBOR`)) {
		t.Errorf("got %s, %v", raw, err)
	}
	cropped := client.Must("view_image", harness.Args{"path": "wide.png", "crop": harness.Args{"x": 3100, "y": 0, "width": 100, "height": 10}})
	if cropped.Int("width") != 36 || cropped.Int("originalWidth") != 3136 {
		t.Errorf("a crop: %s", cropped.Text)
	}

	site.Write("text.png", "hello")
	if result := client.Call("view_image", harness.Args{"path": "text.png"}); result.Code() != "UNSUPPORTED" {
		t.Error(result.Text)
	}
}
