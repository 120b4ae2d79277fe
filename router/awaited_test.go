package router

import "testing"

func TestOnlyTheOneCallThatIsMeantIsGivenUp(t *testing.T) {
	var calls awaited
	mine, _ := calls.add(t.Context(), "a", "1")
	_, removeTwin := calls.add(t.Context(), "a", "1")
	anothers, _ := calls.add(t.Context(), "b", "1")
	if calls.giveUp("a", "1"); mine.Err() != nil {
		t.Error("a call was given up while another chat's had the same id")
	}
	removeTwin()
	if calls.giveUp("a", "1"); mine.Err() == nil || anothers.Err() != nil {
		t.Errorf("the call that was meant has %v, and another credential's %v", mine.Err(), anothers.Err())
	}
}
