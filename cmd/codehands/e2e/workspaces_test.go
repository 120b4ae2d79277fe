package e2e

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

// workspacesPair serves "project" and its sibling "other".
func workspacesPair(t *testing.T) suiteBed {
	return suiteStart(t, func(site *harness.Site) {
		site.Write("name", "project")
		site.Write("../other/name", "other")
		site.Configure(harness.Args{"workspaces": []string{site.Workspace, site.Path("../other")}})
	})
}

func (b suiteBed) worksIn(workspace string, args harness.Args) {
	b.Helper()
	b.gives("fs_readFile", args, harness.Args{"content": workspace})
}

func TestACallChoosesItsWorkspace(t *testing.T) {
	b := workspacesPair(t)
	b.has(b.Must("workspace_list", nil), harness.Args{
		"workspaces.1": b.Path("../other"), "activeWorkspace": b.Workspace, "details.1.name": "other", "details.1.sandbox": "on",
	})
	b.worksIn("project", harness.Args{"path": "name"})
	b.worksIn("other", harness.Args{"path": "name", "workspace": "other"})
	b.worksIn("other", harness.Args{"path": "name", "workspace": b.Path("../other")})
	b.worksIn("other", harness.Args{"path": b.Path("../other/name")})
	b.refuses("workspace_set", harness.Args{"workspace": b.Home}, "WORKSPACE_NOT_FOUND", "project, other")

	b.Must("fs_copy", harness.Args{"sourcePath": b.Path("../other/name"), "destinationPath": "twin"})
	b.Must("fs_copy", harness.Args{"sourcePath": "name", "destinationPath": "copied", "destinationWorkspace": "other"})
	b.Must("fs_move", harness.Args{"sourcePath": "name", "destinationPath": b.Path("../other/moved")})
	b.holds("../other/twin", "other")
	b.holds("../other/copied", "project")
	b.holds("../other/moved", "project")
}

func TestEachChatKeepsItsOwnWorkspaceAcrossARestart(t *testing.T) {
	b := workspacesPair(t)
	chat := func(id string) suiteBed {
		own := suiteBed{t, b.Site, b.HTTP()}
		own.Meta = harness.Args{"openai/session": id}
		return own
	}
	chat("a").worksIn("project", harness.Args{"path": "name"})
	chat("b").worksIn("project", harness.Args{"path": "name"})
	b.has(chat("b").Must("workspace_set", harness.Args{"workspace": "other"}), harness.Args{"set": true, "activeWorkspace": b.Path("../other"), "hint": nil})
	chat("a").worksIn("project", harness.Args{"path": "name"})
	b.Restart()
	chat("a").worksIn("project", harness.Args{"path": "name"})
	chat("b").worksIn("other", harness.Args{"path": "name"})
}

func TestChatsThatCannotBeToldApartMustNameTheirWorkspace(t *testing.T) {
	b := workspacesPair(t)
	b.worksIn("project", harness.Args{"path": "name"})
	if hint := b.Must("workspace_set", harness.Args{"workspace": "other"}).String("hint"); !strings.Contains(hint, "pass workspace") {
		t.Errorf("the hint is %q", hint)
	}
	b.refuses("fs_writeFile", harness.Args{"path": "stray", "content": ""}, "WORKSPACE_AMBIGUOUS", "project, other")
	if b.Exists("stray") || b.Exists("../other/stray") {
		t.Error("the write landed")
	}
	b.worksIn("project", harness.Args{"path": "name", "workspace": "project"})
	b.worksIn("other", harness.Args{"path": b.Path("../other/name")})
}

func TestACopyMayLeaveAReadOnlyWorkspaceButAMoveMayNot(t *testing.T) {
	b := workspacesPair(t)
	b.Configure(harness.Args{"workspaces": []any{harness.Args{"path": b.Workspace, "readOnly": true}, b.Path("../other")}})
	b.refuses("fs_move", harness.Args{"sourcePath": "name", "destinationPath": b.Path("../other/moved")}, "READ_ONLY")
	b.Must("fs_copy", harness.Args{"sourcePath": "name", "destinationPath": b.Path("../other/copied")})
	b.holds("name", "project")
	b.holds("../other/copied", "project")
}

func TestRootsWorkHoweverTheyAreSpelled(t *testing.T) {
	b := suiteStart(t, func(site *harness.Site) {
		site.Shell(`cd ..; mkdir "My Code (copy)" proj real; ln -s real link`)
		site.Configure(harness.Args{"workspaces": []string{site.Path("../My Code (copy)"), "~/proj", site.Path("../link")}})
	})
	for spelling, folder := range map[string]string{
		b.Path("../My Code (copy)"): "My Code (copy)",
		"~/proj":                    "proj",
		b.Path("../link"):           "real",
		b.Path("../real"):           "real",
	} {
		b.Must("fs_writeFile", harness.Args{"path": spelling + "/a.txt", "content": spelling})
		b.holds("../"+folder+"/a.txt", spelling)
		b.gives("fs_readFile", harness.Args{"path": spelling + "/a.txt"}, harness.Args{"content": spelling})
		b.gives("fs_readDirectory", harness.Args{"path": ".", "workspace": spelling}, harness.Args{"entries.0.fileName": "a.txt", "total": 1})
		b.gives("process_run", harness.Args{"command": "cat a.txt", "cwd": spelling}, harness.Args{"stdout": spelling})
	}
	if found := b.Shell(`find .. -name '~'`); found != "" {
		t.Errorf("a folder named ~ appeared: %s", found)
	}
}
