package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestProcessExecutorsMayDie(t *testing.T) {
	for _, which := range []string{"shared", "sandboxed"} {
		t.Run(which, func(t *testing.T) {
			c := processSession(t)
			for round := range 5 {
				said := fmt.Sprintln("round", round)
				id := c.start(harness.Args{"command": "echo round $N; sleep 600", "env": harness.Args{"N": fmt.Sprint(round)}, "waitFor": "round"})
				executors := c.server.Executors()
				if which == "sandboxed" {
					slices.Reverse(executors)
				}
				executor, _ := os.FindProcess(executors[0])
				if err := executor.Kill(); err != nil {
					t.Fatal(err)
				}
				r := c.do("process_read", harness.Args{"processId": id, "untilExit": true})
				c.expect(r.text() == said && r.Exited && r.Failure != "", r)
				next := c.run("echo again")
				c.expect(next.Stdout == "again\n" && strings.Contains(r.raw+next.raw, `"notices"`), next)
			}
			if list := c.Must("process_list", nil).Text; strings.Count(list, `"status":"lost"`) != 5 {
				t.Errorf("the list is %s", list)
			}
		})
	}
}

func TestProcessLeavesNoOrphans(t *testing.T) {
	c := processSession(t, func(site *harness.Site) {
		site.Write("server.js", portsServer)
		site.Write("wrapper.sh", `node -e 'require("child_process").spawn("node", ["server.js", process.argv[1]], {detached: true}).unref()' $1; sleep 600`)
	})
	port := harness.FreePort(t)
	freed := func() { harness.Eventually(t, "the port is free", func() bool { return processPortIsFree(port) }) }
	start := func(sandbox harness.Args) string {
		c.Configure(harness.Args{"sandbox": sandbox})
		id := c.start(harness.Args{"command": fmt.Sprint("sh wrapper.sh ", port), "waitForPort": port})
		if processPortIsFree(port) {
			t.Fatal("the server does not hold the machine's port")
		}
		return id
	}
	for _, sandbox := range []harness.Args{{"enabled": false}, {"network": "open"}} {
		c.Must("process_terminate", harness.Args{"processId": start(sandbox)})
		freed()
		start(sandbox)
		c.server, c.Client = c.Restart(), c.HTTP()
		freed()
	}
	start(harness.Args{"network": "open"})
	c.Kill()
	freed()
}

func TestProcessFloodLeavesMemoryFlat(t *testing.T) {
	c := processSession(t)
	c.prints("true", "")
	before := c.server.Megabytes("VmRSS")
	id := c.start(harness.Args{"command": `printf start; head -c 600000000 /dev/zero | tr '\0' x; printf end`, "waitMs": 0})
	for closed := false; !closed; { // output can still be on its way at the exit
		c.prints("echo answering", "answering\n")
		closed = c.do("process_read", harness.Args{"processId": id, "untilExit": true, "waitMs": 1000, "tailLines": 1, "maxBytes": 1}).Closed
	}
	peak := c.server.Megabytes("VmHWM")
	if t.Logf("the router grew from %.0f to %.0f MB", before, peak); peak > before+30 {
		t.Error("that is not flat")
	}
	first := c.do("process_read", harness.Args{"processId": id, "maxBytes": 6})
	last := c.do("process_read", harness.Args{"processId": id, "tailLines": 1, "maxBytes": 4})
	gap := c.do("process_read", harness.Args{"processId": id, "afterSeq": 300_000_000, "maxBytes": 1})
	c.expect(first.text() == "startx", first)
	c.expect(last.text() == "xend" && last.NextAfterSeq == 600_000_008, last)
	c.expect(strings.Contains(gap.text(), "bytes were not kept"), gap)
}
