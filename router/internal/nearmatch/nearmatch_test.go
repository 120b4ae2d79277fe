package nearmatch

import (
	"slices"
	"testing"
)

func TestNearest(t *testing.T) {
	choices := []string{"README.md", "main.go", "app.tsx", "app.css", "cafe\u0301.txt", "Shot 8.00\u202fAM.png", "Shot 8.01 AM.png", "it’s – new", "configuration.yaml"}
	for name, want := range map[string][]string{
		"readme.md":         {"README.md"},
		"mian.go":           {"main.go"},
		"main":              {"main.go"},
		"app.ts":            {"app.tsx", "app.css"},
		"caf\u00e9.txt":     {"cafe\u0301.txt"},
		"Shot 8.00 AM.png":  {"Shot 8.00\u202fAM.png"},
		"it's - new":        {"it’s – new"},
		"configration.yml":  {"configuration.yaml"},
		"server.go":         nil,
		"something else.md": nil,
	} {
		if got := nearest(name, choices); !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestAdviceSpellsOutALookAlike(t *testing.T) {
	got := Advice("docs", "a b", "c.png", []string{"a\u202fb"})
	if want := "did you mean \"docs/a\u202fb/c.png\" (it only looks the same: its name is \"a\\u202fb\")?"; got != want {
		t.Errorf("got %s", got)
	}
}
