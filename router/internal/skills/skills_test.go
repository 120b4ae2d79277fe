package skills

import (
	"fmt"
	"strings"
	"testing"
)

func FuzzDescribe(f *testing.F) {
	f.Add("---\nname: a\ndescription: |\n  b\n  c\n---\n# d")
	f.Add("---\ndescription: &a [*a, *a]\n")
	f.Add(strings.Repeat("word ", 400))
	f.Fuzz(func(t *testing.T, text string) {
		if _, description := describe([]byte(text)); len(description) > maxDescriptionBytes+len("…") || strings.Contains(description, "\n") {
			t.Errorf("a description must be one short line: %q", description)
		}
	})
}

// fullShelf has that many skills, each named for its folder.
type fullShelf int

func (n fullShelf) Folders() (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint(i))
	}
	return names
}

func (fullShelf) Read(string, string) ([]byte, error) { return []byte("# A skill"), nil }

func TestAShelfIsReadUpToItsLimit(t *testing.T) {
	if all := List(fullShelf(maxSkills + 1)); len(all) != maxSkills {
		t.Errorf("%d skills", len(all))
	}
}

func TestANameCountsBeforeAFolder(t *testing.T) {
	all := []Skill{{Name: "release", folder: "deploy"}, {Name: "deploy", folder: "ship"}}
	for asked, want := range map[string]string{"deploy": "deploy", "ship": "deploy", "release": "release", "none": ""} {
		if found, _ := Find(all, asked); found.Name != want {
			t.Errorf("%s gave %q", asked, found.Name)
		}
	}
}

func TestFrontMatterAsPeopleTypeIt(t *testing.T) {
	for text, want := range map[string]string{
		"--- \nname: a\ndescription: b\n--- \nbody": "a: b",
		"\n---\nname: a\ndescription: b\n---\nbody": "a: b",
		"---\n---\n# Title":                         ": Title",
	} {
		if name, description := describe([]byte(text)); name+": "+description != want {
			t.Errorf("%q gave %q and %q", text, name, description)
		}
	}
}
