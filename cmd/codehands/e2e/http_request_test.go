package e2e

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"codehands/cmd/internal/harness"
)

func TestHTTPRequest(t *testing.T) {
	large := strings.Repeat("語"+rand.Text(), 100_000)
	var streaming atomic.Int32
	port := sandboxHostServer(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/echo":
			body, _ := io.ReadAll(r.Body)
			w.Header().Set("X-Seen", r.Method+" "+r.Header.Get("X-Sent"))
			_, _ = w.Write(body)
		case "/large":
			w.Header().Set("Content-Length", fmt.Sprint(len(large)))
			_, _ = io.WriteString(w, large)
		case "/unsized":
			_, _ = io.WriteString(w, large)
		case "/broken":
			w.Header().Set("Content-Length", "100")
			_, _ = io.WriteString(w, "half")
		case "/endless":
			streaming.Add(1)
			defer streaming.Add(-1)
			for r.Context().Err() == nil {
				_, _ = io.WriteString(w, large)
			}
		default:
			http.Error(w, "no such page", http.StatusNotFound)
		}
	})
	c := processSession(t, func(site *harness.Site) {
		site.Configure(harness.Args{"sandbox": harness.Args{"hostPorts": []int{port}}})
	})
	type response struct {
		Status, ReturnedBytes  int
		TotalBytes             *int
		Body, SavedAs          string
		Headers                map[string]string
		BodyTruncated, Success bool
		Error                  struct{ Code string }
	}
	check := func(path string, args harness.Args, ok func(response) bool) {
		t.Helper()
		if args["url"] == nil {
			args["url"] = fmt.Sprint("http://127.0.0.1:", port, path)
		}
		if result := c.Call("http_request", args); !ok(result.Item[response]()) {
			t.Errorf("%s gave %.400s … %s", path, result.Text, result.Text[max(0, len(result.Text)-400):])
		}
	}
	fails := func(code string) func(response) bool { return func(r response) bool { return r.Error.Code == code } }

	check("/echo", harness.Args{"method": "put", "body": "€", "headers": harness.Args{"X-Sent": "yes"}}, func(r response) bool {
		return r.Status == 200 && r.Body == "€" && r.Headers["x-seen"] == "PUT yes" && *r.TotalBytes == 3 && !r.BodyTruncated
	})
	check("/missing", harness.Args{}, func(r response) bool { return r.Success && r.Status == 404 })
	check("/large", harness.Args{"maxResponseBytes": 31}, func(r response) bool {
		return r.Body == large[:29] && r.ReturnedBytes == 29 && *r.TotalBytes == len(large) && r.BodyTruncated
	})
	check("/endless", harness.Args{}, func(r response) bool {
		return r.Error.Code == "TOO_LARGE" && r.BodyTruncated && r.TotalBytes == nil && len(r.Body) > 50_000
	})
	check("/unsized", harness.Args{}, func(r response) bool { return r.Success && r.BodyTruncated && *r.TotalBytes == len(large) })

	check("/large", harness.Args{"saveAs": "in/file"}, func(r response) bool { return r.SavedAs == c.Path("in/file") && r.Body == "" })
	check("/echo", harness.Args{"saveAs": "in/file"}, fails("ALREADY_EXISTS"))
	check("/missing", harness.Args{"saveAs": "in/file", "overwrite": true}, func(r response) bool { return !r.Success && r.Body == "no such page\n" })
	check("/broken", harness.Args{"saveAs": "in/file", "overwrite": true}, fails("CONNECTION_FAILED"))
	check("/endless", harness.Args{"saveAs": "in/file", "overwrite": true, "timeoutMs": 700}, func(r response) bool {
		return r.Error.Code == "TIMEOUT" && r.Body == ""
	})
	check("/large", harness.Args{"saveAs": "../file"}, fails("OUTSIDE_WORKSPACE"))
	if c.Read("in/file") != large {
		t.Error("the saved file is not the first download")
	}
	harness.Eventually(t, "the endless bodies have stopped", func() bool { return streaming.Load() == 0 })

	check("", harness.Args{"url": "file://" + c.Path("in/file")}, fails("INVALID_ARGUMENT"))
	check("/echo", harness.Args{"headers": harness.Args{"X-Sent": "a\r\nX-More: b"}}, fails("INVALID_ARGUMENT"))
	peaksBelow(t, c.server, usualMegabytes)
}
