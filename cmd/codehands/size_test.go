package main

import (
	"bytes"
	"os"
	"testing"

	"codehands/cmd/internal/harness"
)

// A template can call any method by name, so the linker then keeps them all.
// That is 7 MB of program, and as much resident memory.
func TestNoTemplateIsExecuted(t *testing.T) {
	program, err := os.ReadFile(harness.Binary(t))
	if err != nil {
		t.Fatal(err)
	}
	if bytes.Contains(program, []byte("text/template.(*state).evalField")) {
		t.Error("the program executes a template, perhaps through one of cobra's Set…Template methods; `go build -ldflags=-dumpdep` shows where")
	}
}
