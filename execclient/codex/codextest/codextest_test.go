package codextest

import (
	"os/exec"
	"strings"
	"testing"

	"codehands/execclient/codex"
)

func TestTheInstallIsThePinnedVersion(t *testing.T) {
	output, err := exec.Command(Binary(t), "--version").Output()
	if err != nil || !strings.Contains(string(output), codex.Version) {
		t.Errorf("codex --version = %q, %v", output, err)
	}
}
