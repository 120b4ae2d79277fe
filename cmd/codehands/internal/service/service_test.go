package service

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const awkwardBinary = `/opt/R&D <100%> "$x"/codehands`

func definitionFor(t *testing.T, system string) []byte {
	t.Helper()
	service, err := For(Owner{System: system, Binary: awkwardBinary, State: "/state", Path: "/bin\nUser=root", UserID: "501"})
	if err != nil {
		t.Fatal(err)
	}
	return service.definition
}

func decodeXML(t *testing.T, text []byte, into any) {
	t.Helper()
	decoder := xml.NewDecoder(strings.NewReader(string(text)))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	if err := decoder.Decode(into); err != nil {
		t.Fatal(err)
	}
}

func TestTheUnitKeepsPathsAsText(t *testing.T) {
	lines := strings.Split(string(definitionFor(t, "linux")), "\n")
	for _, want := range []string{`ExecStart="/opt/R&D <100%%> \"$x\"/codehands" start`, `Environment="PATH=/bin\nUser=root"`} {
		if !slices.Contains(lines, want) {
			t.Errorf("no line %s in %q", want, lines)
		}
	}
}

func TestTheLaunchAgentKeepsPathsAsText(t *testing.T) {
	var agent struct {
		Arguments []string `xml:"dict>array>string"`
	}
	decodeXML(t, definitionFor(t, "darwin"), &agent)
	if !slices.Equal(agent.Arguments, []string{awkwardBinary, "start"}) {
		t.Errorf("arguments = %q", agent.Arguments)
	}
}

func TestTheLogonTaskKeepsPathsAsText(t *testing.T) {
	var task struct {
		Command string `xml:"Actions>Exec>Command"`
		User    string `xml:"Triggers>LogonTrigger>UserId"`
	}
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.ExpectBOM).NewDecoder().Bytes(definitionFor(t, "windows"))
	if err != nil {
		t.Fatal(err)
	}
	decodeXML(t, text, &task)
	if task.Command != `"`+awkwardBinary+`"` || task.User != "501" {
		t.Errorf("task = %+v", task)
	}
}
