package router

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestRateIsPerCredentialAndRefills(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var limits rateLimits
		for i := range 6 {
			if err := limits.take("a", 6); err != nil {
				t.Fatalf("call %d: %v", i, err)
			}
		}
		refusal, refused := errors.AsType[*tooFastError](limits.take("a", 6))
		if !refused || refusal.seconds != 10 {
			t.Fatalf("past the limit: %v", refusal)
		}
		if err := errors.Join(limits.take("b", 6), limits.take("a", 0)); err != nil {
			t.Errorf("another credential, or no limit: %v", err)
		}
		time.Sleep(10 * time.Second)
		if err := limits.take("a", 6); err != nil {
			t.Errorf("after the wait it named: %v", err)
		}
	})
}
