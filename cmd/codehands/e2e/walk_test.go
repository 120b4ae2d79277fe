package e2e

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"codehands/cmd/internal/harness"
)

// walkTree fills an ignored folder, which history leaves alone, and returns its paths in a walk's order.
func walkTree(b suiteBed, folders, filesEach int) []string {
	b.Write(".gitignore", "tree\n")
	var inner, files []string
	for i := range folders {
		folder := fmt.Sprintf("tree/%03d", i)
		inner, files = append(inner, folder), append(files, folder+"/000")
		b.Write(folder+"/000", "")
		for j := 1; j < filesEach; j++ {
			files = append(files, fmt.Sprintf("%s/%03d", folder, j))
			if err := os.Link(b.Path(folder+"/000"), b.Path(files[len(files)-1])); err != nil { // quicker than a new file
				b.Fatal(err)
			}
		}
	}
	return append(inner, files...)
}

func TestPagesOfAWalkJoinToTheWhole(t *testing.T) {
	b := suiteStart(t, func(*harness.Site) {})
	want := walkTree(b, 300, 20)
	var got []string
	for more := true; more; {
		page := b.Must("fs_walk", harness.Args{"path": "tree", "offset": len(got)}).Item[struct {
			Data struct {
				Entries   []struct{ Path string }
				Truncated bool
			}
			NextOffset int
		}]()
		for _, entry := range page.Data.Entries {
			got = append(got, entry.Path)
		}
		if more = page.Data.Truncated; more && page.NextOffset != len(got) {
			t.Fatalf("nextOffset is %d after %d entries", page.NextOffset, len(got))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("the pages hold %d of %d entries, or in another order", len(got), len(want))
	}
}

func TestAWalkEndsAtItsLimit(t *testing.T) {
	t.Parallel()
	c := processSession(t)
	b := suiteBed{t, c.Site, c.Client}
	all := walkTree(b, 400, 525)
	b.gives("fs_walk", harness.Args{"path": "tree", "offset": len(all) - 1}, harness.Args{
		"data.truncated": true, "nextOffset": nil, "notes.0": "A walk ends after about 200000 entries; walk the inner folders one by one.",
	})
	peaksBelow(t, c.server, 150)
}
