package gate

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"codehands/policy"
	"codehands/policy/fault"
)

func TestTheCheckpointsKnowledgeEndsWithTheOwnersNextChange(t *testing.T) {
	f := newFixture(t)
	f.owner("mkdir app/dir app/swapped; echo small | tee app/log app/swapped/file; ln -s nowhere app/dir/old")
	w := f.workspace("app")
	must(must(w.history(f.Context())).BeginCommand(f.Context(), w.call.stepIn(w.readyHistory()), "true")).End() //nolint:errcheck // knownSize tells
	log := must(w.Resolve(f.Context(), "log"))
	if _, known := w.knownSize(log); !known || !w.linksIn("swapped").known {
		t.Fatal("the checkpoint is of no help")
	}

	f.owner("truncate -s 600M app/log; ln -s nowhere app/dir/new; mv app/swapped outside; ln -s /usr app/swapped")
	file := must(w.Open(f.Context(), "log"))
	file.Close()
	if file.Size != 600<<20 || file.Whole() != nil {
		t.Errorf("a file that has grown has %d bytes, %d of them in memory", file.Size, len(file.Whole()))
	}
	_, entries, err := w.List(f.Context(), "dir")
	if diff := cmp.Diff([]Entry{{Name: "new", IsSymlink: true}, {Name: "old", IsSymlink: true}}, entries); diff != "" || err != nil {
		t.Error(diff, err)
	}
	if _, _, err := w.List(f.Context(), "swapped"); !fault.Is(err, policy.OutsideWorkspace) {
		t.Errorf("a folder that became a link: %v", err)
	}
}
