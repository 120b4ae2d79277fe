package doctor

import (
	"errors"
	"testing"
	"time"

	"codehands/router/audit"
	"codehands/router/state"
)

func TestTheOwnersCommandLineAndATransferAreNoClients(t *testing.T) {
	dir := state.Dir(t.TempDir())
	log, err := audit.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	undo := audit.Record{Time: time.Now(), Transport: "cli", Client: "owner", Tool: "history_undo", Success: true}
	download := audit.Record{Time: time.Now(), Transport: "transfer", Client: "ChatGPT", Tool: "fs_transfer", Success: true}
	if err := errors.Join(log.Write(undo), log.Write(download), log.Close()); err != nil {
		t.Fatal(err)
	}
	if findings := checkClients(dir); len(findings) != 1 || findings[0].Status != Warning {
		t.Errorf("got %v, want the warning that no client has called", findings)
	}
}
