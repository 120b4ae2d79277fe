package gate

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyTheLatestNoticesWait(t *testing.T) {
	f := newFixture(t)
	f.begin(Caller{}).Active()
	for i := range maxNotices + 1 {
		f.gate.callers.announce(nil, strconv.Itoa(i))
	}
	if news := f.gate.callers.news(Caller{}.ID()); len(news) != maxNotices || news[0] != "1" {
		t.Errorf("got %v", news)
	}
}

func TestAChangeOutlastsItsCallButNotItsHour(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		call, hangUp := context.WithCancel(t.Context())
		change, cancel := untilDone(call)
		defer cancel()
		began := time.Now()
		hangUp()
		if <-change.Done(); time.Since(began) != carryOnFor {
			t.Errorf("it ended after %v", time.Since(began))
		}
	})
}

func TestAnIdleSandboxStopsUnlessItIsInUse(t *testing.T) {
	f := newFixture(t)
	l := must(f.workspace("app").confined(t.Context()))
	if l.sandbox.stopIfUnused(); !l.Alive() {
		t.Fatal("it stopped while in use")
	}
	l.release()
	l.sandbox.idle.Reset(0) // a real executor cannot run on a fake clock
	<-l.Done()
	f.works("app", "cat README")
}
