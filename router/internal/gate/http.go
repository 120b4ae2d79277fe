package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"codehands/patchhelper"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/router/approval"
	"codehands/router/internal/jobs"
	"codehands/router/internal/secrets"
)

const (
	maxURLBytes    = 16 << 10
	maxHeaderBytes = 64 << 10
	shownBodyBytes = 2000 // in an approval; a hash covers the rest
)

// HTTPRequest is a request to make from inside a workspace's sandbox.
type HTTPRequest struct {
	Method, URL string
	Headers     map[string]string
	Body        string
	Timeout     time.Duration
	MaxBytes    int    // of the body that comes back
	SaveAs      string // where a successful response goes instead
	Overwrite   bool
}

// HTTPResponse is the answer, masked. If ProcessID is set there is none yet,
// and that job will print it.
type HTTPResponse struct {
	Status     int
	Headers    map[string]string
	Body       []byte
	Truncated  bool
	TotalBytes *int64 // nil if the body was left before its end
	SavedAs    string
	ProcessID  string
}

func (r HTTPRequest) String() string { return r.Method + " " + r.URL }

func (r HTTPRequest) validate() (*url.URL, error) {
	texts, headerBytes := []string{r.URL, r.Body}, 0
	for name, value := range r.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fault.New(fault.InvalidArgument, "the header %q has a character that HTTP forbids, such as a line break; remove it", name)
		}
		texts, headerBytes = append(texts, value), headerBytes+len(name)+len(value)
	}
	address, err := url.Parse(r.URL)
	switch {
	case len(r.URL) > maxURLBytes || headerBytes > maxHeaderBytes:
		return nil, fault.New(fault.TooLarge, "a URL may have %d KB and its headers %d KB; send the data as body", maxURLBytes>>10, maxHeaderBytes>>10)
	case err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https":
		return nil, fault.New(fault.InvalidArgument, "%q is not a web address; give one that starts with http:// or https://", r.URL)
	case !httpguts.ValidHeaderFieldName(r.Method):
		return nil, fault.New(fault.InvalidArgument, "%q is not an HTTP method; use one such as GET or POST", r.Method)
	}
	return address, secrets.Refuse(texts...)
}

func portOf(address *url.URL) int {
	if port, err := strconv.Atoi(address.Port()); err == nil {
		return port
	} else if address.Scheme == "https" {
		return 443
	}
	return 80
}

// HTTPApprovals returns what the owner must approve before HTTP would make the request.
func (w *Workspace) HTTPApprovals(ctx context.Context, request HTTPRequest) []approval.Request {
	l, requests, err := w.planHTTP(ctx, request)
	if err == nil {
		l.release()
	}
	return requests
}

// planHTTP only anticipates the sandbox's proxy, which judges each hop itself.
func (w *Workspace) planHTTP(ctx context.Context, request HTTPRequest) (l *lease, requests []approval.Request, err error) {
	if err := w.mayRun(); err != nil {
		return nil, nil, err
	}
	address, err := request.validate()
	if err != nil {
		return nil, nil, err
	}
	if request.SaveAs != "" {
		if _, err := request.destination(w).Check(ctx); err != nil {
			return nil, nil, err
		}
	}
	if l, err = w.confined(ctx); err != nil {
		return nil, nil, err
	}
	if w.needsLeave(l) {
		requests = []approval.Request{w.request(approval.HTTP, request.String(), request.details()...)}
	} else if l.sandbox != nil && l.sandbox.Profile.Network == policy.Proxied && !policy.IsLoopback(address.Hostname()) {
		if requests, err = w.site.hostRequests(strings.ToLower(address.Hostname()), portOf(address)); err != nil {
			l.release()
		}
	}
	return l, requests, err
}

func (r HTTPRequest) destination(w *Workspace) Destination {
	return Destination{Workspace: w, Path: r.SaveAs, Overwrite: r.Overwrite}
}

func (r HTTPRequest) details() []string {
	details := []string{"any redirects are followed"}
	for _, name := range slices.Sorted(maps.Keys(r.Headers)) {
		details = append(details, name+": "+r.Headers[name])
	}
	if r.Body != "" {
		details = append(details, fmt.Sprintf("body (%d bytes, SHA-256 %x):\n%s", len(r.Body), sha256.Sum256([]byte(r.Body)), patchhelper.Clip(r.Body, 0, shownBodyBytes)))
	}
	return details
}

type httpOutcome struct {
	HTTPResponse
	err error
}

// HTTP makes a request. One that outlasts patience carries on as a job. A
// failure may come with the part of the response that had arrived.
func (w *Workspace) HTTP(ctx context.Context, request HTTPRequest, patience time.Duration) (_ HTTPResponse, err error) {
	defer w.record("http", request.String(), &err)
	l, requests, err := w.planHTTP(ctx, request)
	if err != nil {
		return HTTPResponse{}, err
	}
	if err := w.call.gate.options.Approvals.Require(requests...); err != nil {
		l.release()
		return HTTPResponse{}, err
	}
	life, cancel := context.WithCancel(l.granted)
	finished := make(chan httpOutcome, 1)
	go func() {
		defer l.release()
		defer cancel()
		response, err := w.fetch(life, l, request)
		finished <- httpOutcome{response, err}
	}()
	select {
	case outcome := <-finished:
		return outcome.HTTPResponse, outcome.err
	case <-time.After(patience):
	case <-ctx.Done():
	}
	job, err := w.addJob(request.String(), false, cancel)
	if err != nil {
		cancel()
		return HTTPResponse{}, err
	}
	job.Keep()
	go func() { (<-finished).report(job) }()
	return HTTPResponse{ProcessID: job.ID}, nil
}

// report prints the outcome, with a failure first so that no long body hides it.
func (o httpOutcome) report(job *jobs.Job) {
	defer job.Close("")
	exitCode := 0
	if o.err != nil {
		exitCode = 1
		job.Write(jobs.Stderr, []byte(o.err.Error()+"\n"))
	}
	if o.Status != 0 {
		job.Write(jobs.Stdout, fmt.Appendf(nil, "HTTP %d\n%s", o.Status, o.Body))
	}
	if o.SavedAs != "" {
		job.Write(jobs.Stdout, fmt.Appendf(nil, "saved %d bytes as %s\n", *o.TotalBytes, o.SavedAs))
	} else if o.Truncated && o.err == nil {
		job.Write(jobs.Stdout, []byte("\n[… the body goes on; saveAs gets all of it …]\n"))
	}
	job.Exit(exitCode)
}
