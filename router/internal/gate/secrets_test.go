package gate

import (
	"fmt"
	"testing"
)

func TestEnvFilesAreFoundInTheFirstThousandFolders(t *testing.T) {
	f := newFixture(t)
	f.owner("mkdir app/in; cd app/in; seq -w 999 | xargs mkdir") // with the root and "in", one too many
	value := func(folder int) string { return fmt.Sprintf("value-number-%d", folder) }
	f.workspace("app").Masker()
	for folder, want := range map[int]bool{998: true, 999: false} {
		f.write(fmt.Sprintf("app/in/%d/.env", folder), "KEY="+value(folder))
		if masked := f.workspace("app").Masker().MaskString(value(folder)) != value(folder); masked != want {
			t.Errorf("folder %d: masked is %v", folder, masked)
		}
	}
}
