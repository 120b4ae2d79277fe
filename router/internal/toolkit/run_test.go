package toolkit

import (
	"context"
	"encoding/json/v2"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"pgregory.net/rapid"

	"codehands/policy/fault"
	"codehands/router/config"
	"codehands/router/internal/gate"
)

type order struct {
	Name string `json:"name"`
	Size int    `json:"size,omitzero"`
}

type answer struct {
	Name      string `json:"name"`
	Status    string `json:"status,omitzero"`
	Workspace string `json:"in,omitzero"`
	Text      string `json:"text"`
}

func (a answer) Succeeded() bool { return a.Status != "failed" }

// obey does what an item's name says.
func obey(_ context.Context, call *Call, in order) (answer, error) {
	switch in.Name {
	case "error":
		return answer{}, fault.New(fault.NotFound, "gone")
	case "panic":
		panic("a bug")
	case "exit1":
		return answer{Status: "failed"}, nil
	}
	return answer{Workspace: call.workspace, Text: strings.Repeat("<", call.Claim(in.Size))}, nil
}

func testSet() *Set {
	return NewSet(
		Each(Spec{Name: "read", Effect: Reads}, obey),
		Each(Spec{Name: "write"}, obey),
		Sequence(Spec{Name: "run"}, obey),
		One(Spec{Name: "one", Effect: Reads}, obey),
		Batch(Spec{Name: "batch"}),
	)
}

// perform runs a call that needs nothing of the gate.
func perform(ctx context.Context, set *Set, tool, arguments string) result {
	ctx, cancel := context.WithTimeout(ctx, Deadline)
	defer cancel()
	call := newCall(ctx, nil, set, Audience{Config: &config.Config{}}, nil)
	call.mask = func(text string) string { return text }
	return set.run(ctx, call, &mcp.CallToolParamsRaw{Name: tool, Arguments: []byte(arguments)})
}

func TestResults(t *testing.T) {
	const (
		ok      = `{"name":"ok","text":"","success":true}`
		gone    = `{"name":"error","success":false,"error":{"code":"NOT_FOUND"}}`
		exit1   = `{"name":"exit1","status":"failed","text":"","success":false}`
		skipped = `{"name":"ok","status":"skipped","success":false,"skipped":true,"error":{"code":"SKIPPED"}}`
		invalid = `{"success":false,"error":{"code":"INVALID_ARGUMENT"}}`
	)
	list := func(items ...string) string { return `{"results":[` + strings.Join(items, ",") + `]}` }
	noise := regexp.MustCompile(`,"message":"([^"\\]|\\.)*"|"durationMs":\d+,`)
	for _, c := range []struct {
		about, tool, arguments, want string
		isError                      bool
	}{
		{"one, with no HTML escaping", "one", `{"name":"a","size":1}`, `{"name":"a","text":"<","success":true}`, false},
		{"a bare item", "read", `{"name":"ok"}`, list(ok), false},
		{"requests as a string", "read", `{"requests":"[{\"name\":\"ok\"}]"}`, list(ok), false},
		{"a failure stops no other", "write", `{"requests":[{"name":"error"},{"name":"ok"}]}`, list(gone, ok), false},
		{"nothing carried out", "read", `{"requests":[{"name":"error"},{"name":"error"}]}`, list(gone, gone), true},
		{"a panic fails one item", "read", `{"requests":[{"name":"panic"},{"name":"ok"}]}`,
			list(`{"name":"panic","success":false,"error":{"code":"INTERNAL"}}`, ok), false},
		{"a sequence stops", "run", `{"requests":[{"name":"exit1"},{"name":"ok"}]}`, list(exit1, skipped), false},
		{"unless told not to", "run", `{"stopOnError":false,"requests":[{"name":"exit1"},{"name":"ok"}]}`, list(exit1, ok), false},
		{"or parallel", "run", `{"execution":"parallel","maxConcurrency":1,"requests":[{"name":"exit1"},{"name":"ok"}]}`, list(exit1, ok), false},
		{"only a sequence has an order", "read", `{"execution":"parallel","requests":[{"name":"ok"}]}`, invalid, true},
		{"17 items", "read", `{"requests":[{"name":"ok"}` + strings.Repeat(`,{"name":"ok"}`, 16) + `]}`, invalid, true},
		{"21 calls", "batch", `{"calls":[{"tool":"one"}` + strings.Repeat(`,{"tool":"one"}`, 20) + `]}`, invalid, true},
		{"the nearest workspace wins", "read", `{"workspace":"w","requests":[{"name":"a"},{"name":"b","workspace":"v"}]}`,
			list(`{"name":"a","in":"w","text":"","success":true}`, `{"name":"b","in":"v","text":"","success":true}`), false},
		{"no such tool", "nope", `{}`, `{"success":false,"error":{"code":"UNKNOWN_TOOL"}}`, true},
		{"a batch that changes stops", "batch", `{"calls":[{"tool":"run","args":{"name":"exit1"}},{"tool":"one","args":{"name":"ok"}}]}`,
			`{"results":[{"index":0,"tool":"run","success":false,"data":` + list(exit1) + `},` +
				`{"index":1,"tool":"one","success":false,"skipped":true,"error":{"code":"SKIPPED"}}],"total":2,"success":false}`, false},
		{"a batch of reads does not", "batch", `{"workspace":"w","calls":[{"tool":"batch"},{"tool":"one","args":{"name":"a"}}]}`,
			`{"results":[{"index":0,"tool":"batch","success":false,"error":{"code":"INVALID_ARGUMENT"}},` +
				`{"index":1,"tool":"one","success":true,"data":{"name":"a","in":"w","text":"","success":true}}],"total":2,"success":false}`, false},
	} {
		done := perform(t.Context(), testSet(), c.tool, c.arguments)
		if got := noise.ReplaceAllString(string(done.object), ""); got != c.want || done.carriedOut == c.isError {
			t.Errorf("%s: isError %v\n got %s\nwant %s", c.about, !done.carriedOut, got, c.want)
		}
	}
}

func TestAHugeInputIsNotEchoedWhole(t *testing.T) {
	set := NewSet(One(Spec{Name: "quote"}, func(_ context.Context, _ *Call, in order) (answer, error) {
		return answer{}, fault.New(fault.NotFound, "%s is missing; try another", in.Name)
	}))
	done := perform(t.Context(), set, "quote", `{"name":"`+strings.Repeat("語", Window)+`"}`)
	if text := string(done.object); len(text) > maxMessage+maxRepeated+100 || !strings.Contains(text, "try another") || strings.Contains(text, "\uFFFD") {
		t.Errorf("%d bytes: %.200s", len(text), text)
	}
}

func TestReadsRunTogether(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	set := NewSet(Each(Spec{Name: "meet", Effect: Reads}, func(context.Context, *Call, struct{}) (struct{}, error) {
		arrived.Done()
		arrived.Wait()
		return struct{}{}, nil
	}))
	if done := perform(t.Context(), set, "meet", `{"requests":[{},{},{}]}`); !done.Success {
		t.Errorf("%s", done.object)
	}
}

func TestNothingStartsAfterTheDeadline(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	runs := 0
	set := NewSet(Each(Spec{Name: "slow"}, func(context.Context, *Call, struct{}) (struct{}, error) {
		runs++
		cancel()
		return struct{}{}, context.DeadlineExceeded
	}))
	done := perform(ctx, set, "slow", `{"requests":[{},{}]}`)
	if runs != 1 || done.Error.Code != fault.Timeout || !strings.Contains(string(done.object), `"skipped":true`) {
		t.Errorf("%d runs: %s", runs, done.object)
	}
}

func TestAChangeThatOutlastsTheDeadlineCarriesOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		set := NewSet(Each(Spec{Name: "copy"}, func(context.Context, *Call, struct{}) (struct{}, error) {
			time.Sleep(3 * Deadline)
			return struct{}{}, nil
		}))
		ctx, cancel := context.WithTimeout(t.Context(), Deadline)
		defer cancel()
		call, late, began := newCall(ctx, nil, set, Audience{Config: &config.Config{}}, nil), make(chan gate.Outcome), time.Now()
		call.mask, call.finishLate = strings.Clone, func(outcome gate.Outcome, _ error) { late <- outcome }
		done := set.run(ctx, call, &mcp.CallToolParamsRaw{Name: "copy", Arguments: []byte(`{"requests":[{},{}]}`)})
		if time.Since(began) != Deadline+grace || !strings.Contains(done.Error.Message, "carries on") || !strings.Contains(string(done.object), `"skipped":true`) {
			t.Errorf("after %v: %s", time.Since(began), done.object)
		}
		if close(call.answered); !(<-late).Success {
			t.Error("its true outcome was not logged")
		}
	})
}

func TestPatienceEndsBeforeTheDeadline(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), Deadline)
	defer cancel()
	call := newCall(ctx, nil, nil, Audience{}, nil)
	if short, long := call.Patience(5), call.Patience(1<<53); short.Milliseconds() != 5 || long <= 0 || long > Deadline-wrapUp {
		t.Errorf("waits of %v and %v", short, long)
	}
}

func drawOrders(t *rapid.T) (orders []order) {
	for _, size := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 10, 900, 20_000, 90_000}), 1, 16).Draw(t, "sizes") {
		orders = append(orders, order{"ok", size})
	}
	return orders
}

func TestReadsShareTheWindowFairly(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		orders := drawOrders(t)
		var got struct {
			Results []answer `json:"results"`
		}
		done := perform(t.Context(), testSet(), "read", `{"requests":`+string(mustEncode(orders))+`}`)
		if err := json.Unmarshal(done.object, &got); err != nil {
			t.Fatal(err)
		}
		total, largest := 0, 0
		for _, a := range got.Results {
			total, largest = total+len(a.Text), max(largest, len(a.Text))
		}
		for i, a := range got.Results {
			if cut := len(a.Text) < orders[i].Size; total > Window || cut && (total < Window || len(a.Text) < largest-1) {
				t.Fatalf("item %d got %d of %d; the largest got %d and all %d", i, len(a.Text), orders[i].Size, largest, total)
			}
		}
	})
}

func TestAnyBatchEndsAndKeepsToTheWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var calls []string
		for _, tool := range rapid.SliceOfN(rapid.SampledFrom([]string{"read", "write", "run", "nope"}), 1, 8).Draw(t, "tools") {
			args := `"requests":` + string(mustEncode(drawOrders(t)))
			if tool == "run" && rapid.Bool().Draw(t, "parallel") {
				args += `,"execution":"parallel"`
			}
			calls = append(calls, `{"tool":"`+tool+`","args":{`+args+`}}`)
		}
		execution := rapid.SampledFrom([]string{"sequential", "parallel"}).Draw(t, "execution")
		done := perform(t.Context(), testSet(), "batch", `{"execution":"`+execution+`","calls":[`+strings.Join(calls, ",")+`]}`)
		if used := strings.Count(string(done.object), "<"); used > Window+Window/20 {
			t.Fatalf("%d characters", used)
		}
	})
}
