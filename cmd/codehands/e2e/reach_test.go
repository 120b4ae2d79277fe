package e2e

import (
	"bufio"
	"bytes"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestSkills(t *testing.T) {
	site := harness.New(t)
	personal := filepath.Join(site.Home, ".config/agents/skills")
	site.Write(".agents/skills/release/SKILL.md", "\ufeff---\r\nname: release\r\ndescription: >\r\n  Cut a\r\n  release\r\n---\r\nthe project's way\r\n")
	site.Write(".agents/skills/not-a-skill/README.md", "x")
	site.Write(site.State.Path("skills/release/SKILL.md"), "hidden by the project's")
	site.Write(site.State.Path("skills/review/SKILL.md"), "---\ndescription: Use when: reviewing\n---\n")
	site.Write(personal+"/tidy/SKILL.md", "# Tidy up\n")
	site.Write(personal+"/tidy/references/more.md", "more")
	site.Shell("ln -s ../../config.json " + site.State.Path("skills/review/leak"))
	site.Start()
	client := site.HTTP()

	want := `[{"name":"release","description":"Cut a release"},{"name":"review","description":"Use when: reviewing"},{"name":"tidy","description":"Tidy up"}]`
	for tool, args := range map[string]harness.Args{"skill_read": {}, "repo_query": {"mode": "overview"}} {
		if got := client.Must(tool, args); !strings.Contains(got.Text, `"skills":`+want) {
			t.Errorf("%s: %s", tool, got.Text)
		}
	}
	if got := client.Must("skill_read", harness.Args{"name": "release"}); !strings.Contains(got.String("content"), "the project's way") {
		t.Error(got.Text)
	}
	if got := client.Must("skill_read", harness.Args{"name": "tidy", "file": "references/more.md"}); got.String("content") != "more" {
		t.Error(got.Text)
	}
	for _, c := range [][3]string{
		{"review", "../../config.json", "INVALID_ARGUMENT"}, {"review", "leak", "NOT_FOUND"}, {"..", "config.json", "NOT_FOUND"},
	} {
		if got := client.Call("skill_read", harness.Args{"name": c[0], "file": c[1]}); got.Code() != c[2] {
			t.Errorf("%v: %.200s", c, got.Text)
		}
	}
}

func TestNotesAreResumedAfterARestart(t *testing.T) {
	site := harness.New(t)
	site.Start()
	site.HTTP().Must("notes", harness.Args{"action": "write", "name": "login", "goal": "Fix login", "plan": []harness.Args{{"step": "find it"}}})
	site.Restart()
	client := site.HTTP()
	if got := client.Must("repo_query", harness.Args{"mode": "overview"}); got.String("notes.0.goal") != "Fix login" {
		t.Error(got.Text)
	}
	client.Must("notes", harness.Args{"action": "write", "name": "login", "progress": "found", "revision": 1})
	for _, revision := range []any{1, nil} {
		if got := client.Call("notes", harness.Args{"action": "write", "name": "login", "progress": "lost", "revision": revision}); got.Code() != "STALE_REVISION" {
			t.Error(got.Text)
		}
	}
	got := client.Must("notes", harness.Args{"action": "read", "name": "login"})
	if got.String("goal") != "Fix login" || got.String("progress") != "found" || got.String("plan.0.status") != "pending" || got.Int("revision") != 2 {
		t.Error(got.Text)
	}
	client.Must("notes", harness.Args{"action": "close", "name": "login"})
	if client.Must("repo_query", harness.Args{"mode": "overview"}).Get("notes") != nil || !client.Must("notes", harness.Args{"action": "list"}).Bool("notes.0.closed") {
		t.Error("a closed note must leave the overview and stay in the list")
	}
	if left := site.Shell("ls -A"); left != "" {
		t.Errorf("the project now holds %s", left)
	}
}

func desktopDisplay(t *testing.T) string {
	t.Helper()
	xvfb := exec.Command("Xvfb", "-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset") //nolint:noctx // ended by SIGTERM, so that it removes its socket
	stdout, _ := xvfb.StdoutPipe()
	if err := xvfb.Start(); err != nil {
		t.Fatalf("%v; install xvfb", err)
	}
	t.Cleanup(func() {
		_ = xvfb.Process.Signal(syscall.SIGTERM)
		_ = xvfb.Wait()
	})
	number, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return "DISPLAY=:" + strings.TrimSpace(number)
}

func TestDesktopScreenshotUnderXvfb(t *testing.T) {
	site, display := harness.New(t), desktopDisplay(t)
	site.Env = append(site.Env, display, "WAYLAND_DISPLAY=")
	site.Shell(display + " xsetroot -solid '#0000ff'")
	site.Start()
	client := site.HTTP()
	for _, tool := range client.Tools() {
		if strings.HasPrefix(tool.Name, "desktop_") || strings.HasPrefix(tool.Name, "mcp_") || tool.Name == "image_convert" {
			t.Errorf("%s is listed though not configured", tool.Name)
		}
	}
	if got := client.Call("desktop_screenshot", harness.Args{}); !got.IsError {
		t.Fatal(got.Text)
	}
	site.Configure(harness.Args{"desktop": true})
	shot := client.Must("desktop_screenshot", harness.Args{"maxEdge": 320})
	picture, err := png.Decode(bytes.NewReader(shot.Content[1].Data))
	if err != nil {
		t.Fatal(err)
	}
	if red, _, blue, _ := picture.At(10, 10).RGBA(); red != 0 || blue != 0xffff || picture.Bounds().Dx() != 320 || shot.Int("screenWidth") != 640 {
		t.Errorf("%v in %s", picture.At(10, 10), shot.Text)
	}

	site.Write("shot.png", string(shot.Content[1].Data))
	convert := harness.Args{"sourcePath": "shot.png", "destinationPath": "out/part.jpg", "crop": harness.Args{"x": 0, "y": 0, "width": 40, "height": 30}}
	if got := client.Must("image_convert", convert); got.Int("width") != 40 || !strings.HasPrefix(site.Read("out/part.jpg"), "\xff\xd8") {
		t.Error(got.Text)
	}
	if got := client.Call("image_convert", convert); got.Code() != "ALREADY_EXISTS" {
		t.Error(got.Text)
	}
}

func TestDesktopPassesTextAsData(t *testing.T) {
	site := harness.New(t)
	bin := filepath.Join(site.Home, "bin")
	for _, program := range []string{"notify-send", "xdg-open"} {
		site.Write(filepath.Join(bin, program), "#!/bin/sh\nprintf '%s\\n' \"$@\" > \"$0.args\"\n")
	}
	site.Shell("chmod +x " + bin + "/*")
	site.Write(filepath.Join(site.Home, ".profile"), "PATH="+bin+":"+os.Getenv("PATH"))
	const name = `-a "$(touch ran)".txt`
	site.Write(name, "one")
	site.Configure(harness.Args{"desktop": true})
	site.Start()
	client := site.HTTP()

	client.Must("desktop_notify", harness.Args{"title": name, "message": "<b>`touch ran`"})
	if got := site.Read(bin + "/notify-send.args"); !strings.HasSuffix(got, "--\n"+name+"\n&lt;b&gt;`touch ran`\n") {
		t.Errorf("notify-send got %q", got)
	}
	for _, changed := range []bool{true, false} {
		asked := client.Call("desktop_open", harness.Args{"path": name})
		if asked.Code() != "APPROVAL_REQUIRED" || site.Exists(bin+"/xdg-open.args") {
			t.Fatal(asked.Text)
		}
		if site.MustRun("approve", asked.String("error.approvalId")); changed {
			site.Write(name, "changed after the approval")
		}
	}
	client.Must("desktop_open", harness.Args{"path": name})
	if got := site.Read(bin + "/xdg-open.args"); got != site.Path(name)+"\n" || site.Exists("ran") || site.Exists("../ran") {
		t.Errorf("xdg-open got %q", got)
	}
}
