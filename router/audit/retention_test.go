package audit

import (
	"fmt"
	"os"
	"testing"
	"time"

	"codehands/router/state"
)

func TestOnlyTheNewestRotatedFilesAreKept(t *testing.T) {
	dir := state.Dir(t.TempDir())
	rotated := func(day int) string {
		return dir.Path("audit", fmt.Sprintf("audit-2020-01-%02dT00-00-00.000.jsonl", 1+day))
	}
	for day := range keptFiles + 1 {
		check(t, state.WriteFile(rotated(day), nil))
	}
	check(t, open(t, dir).Write(Record{}))
	exists := func(day int) bool {
		_, err := os.Stat(rotated(day))
		return err == nil
	}
	for deadline := time.Now().Add(time.Minute); exists(0) && time.Now().Before(deadline); { // it is deleted in the background
		time.Sleep(time.Millisecond)
	}
	if exists(0) || !exists(1) {
		t.Error("the limit is not where it should be")
	}
}
