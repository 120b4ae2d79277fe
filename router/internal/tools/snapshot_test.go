package tools

import (
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"codehands/router/config"
	"codehands/router/internal/toolkit"
)

var update = flag.Bool("update", false, "rewrite the snapshots and docs/tools.md")

const howToUpdate = "if that is intended, run: go test ./router/internal/tools -update"

// A tool's definition is a public API, so every change to one shows in review.
func TestDefinitionsMatchTheirSnapshots(t *testing.T) {
	for _, tool := range All().Tools() {
		definition, err := json.MarshalIndent(tool.Definition(true), "", "  ")
		if err != nil {
			t.Fatal(err)
		}
		compareWithFile(t, filepath.Join("testdata", tool.Name+".json"), string(definition)+"\n")
	}
}

func TestEverySnapshotHasATool(t *testing.T) {
	names := map[string]bool{}
	for _, tool := range All().Tools() {
		names[tool.Name+".json"] = true
	}
	snapshots, _ := filepath.Glob("testdata/*.json")
	for _, snapshot := range snapshots {
		if !names[filepath.Base(snapshot)] {
			t.Errorf("the tool of %s is gone; if that is intended, delete the file", snapshot)
		}
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	compareWithFile(t, "../../../docs/tools.md", reference(t, All().Tools()))
}

// The list is paid for in every chat, and ChatGPT allows it about 5,000 tokens.
func TestDefaultListIsSmall(t *testing.T) {
	const budget = 20_000
	listed := All().List(toolkit.Audience{Config: &config.Config{}, Elicitation: true})
	encoded, err := json.Marshal(listed)
	if err != nil {
		t.Fatal(err)
	}
	const envelope = 200 // the JSON-RPC message around the list
	t.Logf("%d tools in %d bytes", len(listed), len(encoded))
	if len(encoded)+envelope > budget {
		t.Errorf("tools/list is over %d bytes; shorten some descriptions", budget)
	}
}

func compareWithFile(t *testing.T, path, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Errorf("%v; %s", err, howToUpdate)
	} else if diff := cmp.Diff(strings.ReplaceAll(string(want), "\r\n", "\n"), got); diff != "" {
		t.Errorf("%s would change; %s\n%s", path, howToUpdate, diff)
	}
}
