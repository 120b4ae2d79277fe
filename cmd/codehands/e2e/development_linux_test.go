package e2e

import (
	"testing"
)

// The tests of a library that colours text fail under NO_COLOR.
func TestCommandsAreNotToldToLeaveColourOut(t *testing.T) {
	processSession(t).prints(`test -z "$NO_COLOR" && printf '\033[31mred\033[0m'`, "red")
}
