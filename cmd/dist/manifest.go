package main

import (
	"bytes"
	_ "embed"
	"strings"
	"text/template"
)

//go:embed manifest.json.tmpl
var manifestTemplate string

// manifest describes the bundle to Claude Desktop, which names systems as Node does.
func (t target) manifest(binary string) ([]byte, error) {
	var text bytes.Buffer
	err := template.Must(template.New("manifest").Parse(manifestTemplate)).Execute(&text, struct{ Version, Binary, Platform string }{
		t.version, binary, strings.Replace(t.system, "windows", "win32", 1),
	})
	return text.Bytes(), err
}
