// Package skills finds folders that hold a SKILL.md: instructions that a model
// loads when a task calls for them.
package skills

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"codehands/patchhelper"
	"codehands/policy/fault"
)

const (
	// MaxFileBytes is the size of the largest file of a skill.
	MaxFileBytes = 512 << 10
	// MainFile is the file that makes a folder a skill.
	MainFile = "SKILL.md"

	maxSkills           = 200 // of one shelf
	maxFrontMatterBytes = 16 << 10
	maxDescriptionBytes = 1024
)

// Shelf is a folder of skills.
type Shelf interface {
	Folders() []string
	// Read returns at most MaxFileBytes+1 bytes of a file in one of the folders.
	Read(folder, file string) ([]byte, error)
}

// Skill is a skill as a listing shows it.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`

	shelf  Shelf
	folder string
}

// List returns the skills on the shelves. An earlier shelf hides a later one's skill of the same name.
func List(shelves ...Shelf) []Skill {
	var all []Skill
	for _, shelf := range shelves {
		folders := shelf.Folders()
		for _, folder := range folders[:min(len(folders), maxSkills)] {
			skill := Skill{shelf: shelf, folder: folder}
			text, err := skill.Read(MainFile)
			if err != nil {
				continue
			}
			skill.Name, skill.Description = describe(text)
			skill.Name = cmp.Or(skill.Name, folder)
			if !slices.ContainsFunc(all, func(other Skill) bool { return other.Name == skill.Name }) {
				all = append(all, skill)
			}
		}
	}
	return all
}

// Find returns the skill with that name, or else the one in the folder of that name.
func Find(all []Skill, name string) (Skill, error) {
	var names, folders []string
	for _, skill := range all {
		names, folders = append(names, skill.Name), append(folders, skill.folder)
	}
	if at := slices.Index(slices.Concat(names, folders), name); at >= 0 {
		return all[at%len(all)], nil
	}
	return Skill{}, fault.New(fault.NotFound, "no skill is named %.100q; the skills are: %s", name, cmp.Or(strings.Join(names, ", "), "none"))
}

// Read returns the text of a file of the skill.
func (s Skill) Read(file string) ([]byte, error) {
	if file = path.Clean(file); !fs.ValidPath(file) || strings.ContainsAny(file, `\:`) {
		return nil, fault.New(fault.InvalidArgument, "file must be a path inside the skill's folder, such as \"references/api.md\"")
	}
	raw, err := s.shelf.Read(s.folder, file)
	if err != nil {
		return nil, err
	}
	text, isText := patchhelper.Text(raw)
	if len(raw) > MaxFileBytes {
		return nil, fault.New(fault.TooLarge, "%s is over %d KB, too large for a skill; the owner can split it", file, MaxFileBytes>>10)
	} else if !isText {
		return nil, fault.New(fault.Unsupported, "%s is not text; only a skill's text files can be read", file)
	}
	return text, nil
}

// describe reads the front matter. Without one, the first line of text is the description.
func describe(text []byte) (name, description string) {
	var front struct{ Name, Description string }
	body := string(bytes.ReplaceAll(text[:min(len(text), maxFrontMatterBytes)], []byte("\r\n"), []byte("\n")))
	if rest, fenced := strings.CutPrefix(strings.TrimSpace(body), "---"); fenced {
		var matter string
		matter, body, _ = strings.Cut(rest, "\n---")
		if yaml.Unmarshal([]byte(matter), &front) != nil { // most often a colon in an unquoted description
			front.Name, front.Description = plainField(matter, "name"), plainField(matter, "description")
		}
	}
	firstLine, _, _ := strings.Cut(strings.TrimLeft(body, "# \n"), "\n")
	description = strings.Join(strings.Fields(cmp.Or(front.Description, firstLine)), " ")
	if len(description) > maxDescriptionBytes { // between words, since half a secret would not be masked
		description = description[:strings.LastIndexByte(description[:maxDescriptionBytes], ' ')+1] + "…"
	}
	if name = strings.TrimSpace(front.Name); len(name) > 64 {
		name = ""
	}
	return name, description
}

func plainField(matter, key string) string {
	_, after, _ := strings.Cut("\n"+matter, "\n"+key+":")
	value, _, _ := strings.Cut(after, "\n")
	return value
}

// Personal is a shelf of the owner's own, on this machine. A skill's folder may
// be a link, but nothing in it leads out of it.
type Personal string

// Folders lists the shelf, which need not exist.
func (p Personal) Folders() []string {
	entries, _ := os.ReadDir(string(p))
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (p Personal) Read(folder, file string) ([]byte, error) {
	missing := fault.New(fault.NotFound, "the skill has no readable file %.200q; its %s names its files", file, MainFile)
	root, err := os.OpenRoot(filepath.Join(string(p), folder))
	if err != nil {
		return nil, missing
	}
	defer root.Close()
	if info, err := root.Stat(file); err != nil || !info.Mode().IsRegular() {
		return nil, missing
	}
	opened, err := root.Open(file)
	if err != nil {
		return nil, missing
	}
	defer opened.Close()
	return io.ReadAll(io.LimitReader(opened, MaxFileBytes+1))
}
