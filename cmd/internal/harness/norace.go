//go:build !race

package harness

// Race reports a build with the race detector, which multiplies memory.
const Race = false
