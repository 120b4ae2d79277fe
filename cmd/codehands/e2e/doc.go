// Package e2e tests the built binary from the outside, on the real exec-server
// and the real sandbox. Each file covers one subject, through package harness.
package e2e
