// Package codextest gives tests the real, pinned Codex.
package codextest

import (
	"context"
	"os"
	"testing"

	"codehands/execclient/codex"
)

// Found before any test can move HOME, so that the real user's copy is fetched only once.
var binary, failure = codex.Find(context.Background(), "", os.Stderr)

// Binary returns the pinned Codex, or fails the test.
func Binary(tb testing.TB) string {
	tb.Helper()
	if failure != nil {
		tb.Fatal(failure)
	}
	return binary
}
