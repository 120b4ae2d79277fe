package quick

import (
	"runtime"
	"sync/atomic"
	"testing"
	"time"
)

func started(t *testing.T, setting string) (threads *Threads, all int) {
	t.Setenv("GOMAXPROCS", setting)
	runtime.SetDefaultGOMAXPROCS()
	threads, all = &Threads{}, runtime.GOMAXPROCS(0)
	threads.Start()
	t.Cleanup(threads.Stop)
	return threads, all
}

func awaitThreads(t *testing.T, want int) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); runtime.GOMAXPROCS(0) != want; time.Sleep(7 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("it has %d threads, not %d", runtime.GOMAXPROCS(0), want)
		}
	}
}

func expectAfterCalm(t *testing.T, want int) {
	t.Helper()
	if time.Sleep(calmAfter * 3 / 2); runtime.GOMAXPROCS(0) != want {
		t.Fatalf("it has %d threads, not %d", runtime.GOMAXPROCS(0), want)
	}
}

func TestASlowCallHasEveryCoreUntilItEnds(t *testing.T) {
	threads, all := started(t, "")
	awaitThreads(t, 1)
	done := threads.Watch()
	for runtime.GOMAXPROCS(0) != all { //nolint:revive // a call that never lets go of its thread
	}
	threads.Watch()()
	expectAfterCalm(t, all)
	done()
	awaitThreads(t, 1)
	threads.Stop()
	expectAfterCalm(t, all)
}

func TestBackgroundWorkKeepsEveryCore(t *testing.T) {
	_, all := started(t, "")
	var finished atomic.Bool
	defer finished.Store(true)
	go func() {
		for !finished.Load() { //nolint:revive // busy on purpose
		}
	}()
	expectAfterCalm(t, all)
	finished.Store(true)
	awaitThreads(t, 1)
}

func TestTheOwnersSettingIsLeftAlone(t *testing.T) {
	_, all := started(t, "2")
	expectAfterCalm(t, all)
}
