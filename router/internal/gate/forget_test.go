package gate

import (
	"runtime"
	"testing"
	"time"
	"weak"
)

func TestADeadSandboxLeavesMemory(t *testing.T) {
	f := newFixture(t)
	w := f.workspace("app")
	dead := func() weak.Pointer[sandbox] {
		l := must(w.confined(f.Context()))
		job := must(w.Start(f.Context(), Command{Script: "sleep 600", Cwd: "."}))
		job.Finish()
		l.Close()
		job.WaitForClose(f.Context())
		<-l.Done()
		time.Sleep(50 * time.Millisecond) // so that the release comes after its watcher has left
		l.release()
		return weak.Make(l.sandbox)
	}()
	f.inside("app", "true") // the next one takes its place
	for deadline := time.Now().Add(time.Minute); dead.Value() != nil; time.Sleep(10 * time.Millisecond) {
		if runtime.GC(); time.Now().After(deadline) {
			t.Fatal("something still holds it")
		}
	}
}
