package e2e

import (
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestTheTimelineHasOneReadForADownload(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Write("a.txt", "text")
	site.Start()
	transferUse(t, "GET", transferURL(site.HTTP(), "download", "a.txt"), "")
	harness.Eventually(t, "both calls to be logged", func() bool { return strings.Contains(site.MustRun("logs"), "2 calls") })
	if log := site.MustRun("logs"); strings.Count(log, " read ") != 1 {
		t.Errorf("the timeline reads:\n%s", log)
	}
}

func TestRemoveExplainsAFolderThatOnlyARunApproves(t *testing.T) {
	t.Parallel()
	site := harness.New(t)
	site.Configure(harness.Args{"workspaces": []string{}})
	site.Start("project")
	if got := site.Run("remove", "project"); got.ExitCode != 1 || !strings.Contains(got.Stdout, site.Workspace+" stays approved") {
		t.Errorf("got %+v", got)
	}
}
