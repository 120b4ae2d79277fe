package gate

import "testing"

func TestAnEnvLinkIsFollowedOnceItsTargetIsThere(t *testing.T) {
	f := newFixture(t)
	f.masks("mkdir config; ln -s config/values .env")
	if !f.masks("echo KEY=$V > config/values") {
		t.Error("a target that came after its link was not learnt")
	}
	f.masks("rm config/values")
	if !f.masks("echo KEY=$V > config/values") {
		t.Error("a target that came back was not learnt")
	}
}
