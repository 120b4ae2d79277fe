// Package codextest gives tests the real, pinned Codex.
package codextest

import (
	"context"
	"os"
	"testing"

	"codehands/execclient/codex"
)

// Found before any test can move HOME, so that the real user's copy is fetched only once.
var install, failure = codex.Find(context.Background(), "", os.Stderr)

// Install returns the pinned Codex, or fails the test.
func Install(tb testing.TB) codex.Install {
	tb.Helper()
	if failure != nil {
		tb.Fatal(failure)
	}
	return install
}
