package replay

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

// counter is a changing call whose reply is how often it has run.
type counter struct {
	table      Table[int]
	runs       int
	superseded bool
}

func (c *counter) do(ctx context.Context, call Call) (int, bool) {
	return c.table.Do(ctx, call, func(ctx context.Context) Outcome[int] {
		c.runs++
		runs := c.runs
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
			runs = -1
		}
		return Outcome[int]{runs, func() bool { return c.superseded }}
	})
}

// lose makes a call whose caller leaves half way.
func (c *counter) lose(call Call) {
	ctx, leave := context.WithTimeout(context.Background(), time.Second/2)
	defer leave()
	c.do(ctx, call)
}

func appendLine() Call {
	return Call{Scope{"chat", "/app"}, "process_run", []byte(`{"command":"echo >> log","cwd":"."}`)}
}

func TestRepeatAfterALostReply(t *testing.T) {
	for name, test := range map[string]struct {
		between func(*counter, *Call)
		replay  bool
	}{
		"the same call":       {func(*counter, *Call) {}, true},
		"keys in other order": {func(_ *counter, c *Call) { c.Arguments = []byte(`{"cwd":".", "command":"echo >> log"}`) }, true},
		"lost a second time": {func(n *counter, c *Call) {
			ctx, leave := context.WithCancel(context.Background())
			leave()
			n.do(ctx, *c)
		}, true},
		"at the window's end":  {func(*counter, *Call) { time.Sleep(Window) }, true},
		"past the window":      {func(*counter, *Call) { time.Sleep(Window + 1) }, false},
		"after another step":   {func(n *counter, _ *Call) { n.superseded = true }, false},
		"after it was handed":  {func(n *counter, c *Call) { n.do(context.Background(), *c) }, false},
		"other arguments":      {func(_ *counter, c *Call) { c.Arguments = []byte(`{"command":"ls"}`) }, false},
		"another tool":         {func(_ *counter, c *Call) { c.Tool = "process_start" }, false},
		"another chat":         {func(_ *counter, c *Call) { c.Scope.Caller = "other" }, false},
		"in another workspace": {func(_ *counter, c *Call) { c.Scope.Workspace = "/lib" }, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var c counter
				call := appendLine()
				c.lose(call)
				test.between(&c, &call)
				want := 2
				if test.replay {
					want = 1
				}
				if reply, replayed := c.do(t.Context(), call); replayed != test.replay || reply != want || c.runs != want {
					t.Errorf("reply %d, replayed %v after %d runs; want %d, %v", reply, replayed, c.runs, want, test.replay)
				}
			})
		})
	}
}

func TestRepeatJoinsTheCallThatIsStillRunning(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c counter
		go c.lose(appendLine())
		time.Sleep(time.Second * 3 / 4)
		if reply, replayed := c.do(t.Context(), appendLine()); reply != 1 || !replayed {
			t.Errorf("reply %d, replayed %v; want the first call's", reply, replayed)
		}
		if reply, _ := c.do(t.Context(), appendLine()); reply != 2 {
			t.Errorf("a repeat of the delivered reply gave %d; want a second run", reply)
		}
	})
}

func TestTwoCallersWhoBothWaitBothRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c counter
		go c.do(t.Context(), appendLine())
		synctest.Wait()
		if reply, replayed := c.do(t.Context(), appendLine()); reply != 2 || replayed {
			t.Errorf("reply %d, replayed %v; want a run of its own", reply, replayed)
		}
	})
}

func TestRefusalIsNotKept(t *testing.T) {
	var table Table[string]
	gone, leave := context.WithCancel(t.Context())
	leave()
	table.Do(gone, appendLine(), func(context.Context) Outcome[string] { return Outcome[string]{Reply: "needs approval"} })
	reply, _ := table.Do(t.Context(), appendLine(), func(context.Context) Outcome[string] { return Outcome[string]{Reply: "ran"} })
	if reply != "ran" {
		t.Errorf("got %q", reply)
	}
}

func TestOldestLostReplyGoesFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var c counter
		numbered := func(n int) Call { return Call{Tool: strconv.Itoa(n)} }
		for n := range MaxLost + 1 {
			c.lose(numbered(n))
		}
		if _, replayed := c.do(t.Context(), numbered(1)); !replayed {
			t.Error("a reply within the limit was dropped")
		}
		if _, replayed := c.do(t.Context(), numbered(0)); replayed {
			t.Error("a reply past the limit was kept")
		}
	})
}
