package gate

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAFolderReachedTwiceShowsItsDanglingLinkOnceEachTime(t *testing.T) {
	f := newFixture(t)
	f.owner("cd app; mkdir real; ln -s nowhere real/lost; ln -s real alias")
	w := f.workspace("app")
	walked := must(w.Walk(t.Context(), must(w.Resolve(t.Context(), ".")), WalkOptions{FollowLinks: true}))
	want := []WalkEntry{{"README", KindFile}, {"alias", KindDirectory}, {"real", KindDirectory}, {"alias/lost", KindSymlink}, {"real/lost", KindSymlink}}
	if diff := cmp.Diff(want, walked.Entries); diff != "" {
		t.Error(diff)
	}
}
