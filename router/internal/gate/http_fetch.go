package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"codehands/execclient"
	"codehands/policy"
	"codehands/policy/fault"
	"codehands/policy/hint"
)

// ConnectionFailed is the code of a request that got no answer.
const ConnectionFailed fault.Code = "CONNECTION_FAILED"

// fetch makes the request on a server of its own, since ending that server is
// the only way to stop a body.
func (w *Workspace) fetch(life context.Context, l *lease, request HTTPRequest) (answer HTTPResponse, err error) {
	ctx, cancel := context.WithTimeout(life, request.Timeout)
	defer cancel()
	began := time.Now()
	w.bringInHostPorts(ctx, l)
	body, err := newHTTPBody(request, w.call.gate.options.State)
	if err != nil {
		return answer, err
	}
	defer body.discard()
	server, err := l.Nested(ctx, l.env.With(w.settings.Env))
	if err != nil {
		return answer, explainHTTP(ctx, l, request, began, err)
	}
	defer server.Close()
	response, err := server.HTTP(ctx, execclient.HTTPRequest{
		Method: request.Method, URL: request.URL, Headers: requestHeaders(request.Headers), Body: []byte(request.Body),
	}, body.write)
	if err != nil {
		return answer, explainHTTP(ctx, l, request, began, err)
	}
	headers := http.Header{}
	for _, header := range response.Headers {
		headers.Add(header.Name, header.Value)
	}
	if refused := l.refusal(began); refused != nil && headers.Get("X-Proxy-Error") != "" {
		return answer, refused
	}
	saving := request.SaveAs != "" && response.Status/100 == 2
	announced, lengthErr := strconv.ParseInt(headers.Get("Content-Length"), 10, 64)
	if saving && announced > maxDownloadBytes {
		return answer, errDownloadTooLarge
	}
	whole, err := body.await(ctx, response, saving, lengthErr == nil)
	server.Close()

	answer = w.describeResponse(response.Status, headers, body, whole)
	if saving {
		answer.Body, answer.Truncated = nil, false
	}
	if !whole && lengthErr == nil {
		answer.TotalBytes = &announced
	}
	if err != nil {
		return answer, explainHTTP(ctx, l, request, began, err)
	} else if !saving {
		return answer, nil
	}
	saved, _, err := request.destination(w).Receive(life, io.NewSectionReader(body.file, 0, *answer.TotalBytes))
	if err == nil {
		answer.SavedAs = saved.String()
	}
	return answer, err
}

func requestHeaders(given map[string]string) []execclient.Header {
	var headers []execclient.Header
	named := false
	for name, value := range given {
		headers, named = append(headers, execclient.Header{Name: name, Value: value}), named || strings.EqualFold(name, "User-Agent")
	}
	if !named { // many servers refuse a request without one
		headers = append(headers, execclient.Header{Name: "User-Agent", Value: "codehands"})
	}
	return headers
}

func (w *Workspace) describeResponse(status int, headers http.Header, body *httpBody, whole bool) HTTPResponse {
	masker := w.Masker()
	answer := HTTPResponse{Status: status, Headers: map[string]string{}}
	for name, values := range headers {
		answer.Headers[strings.ToLower(name)] = masker.MaskString(strings.Join(values, ", "))
	}
	start, size := body.arrived()
	shown := len(start)
	if whole {
		answer.TotalBytes = &size
	} else {
		shown -= masker.Holdback(start)
	}
	shown = min(shown, body.shown)
	for shown > 0 && shown < len(start) && !utf8.RuneStart(start[shown]) {
		shown--
	}
	answer.Body, answer.Truncated = masker.MaskWindow(start, 0, shown, ""), !whole || int64(shown) < size
	return answer
}

// refusal returns why the lease's proxy last turned a host away, if it has since then.
func (l *lease) refusal(since time.Time) error {
	if l.sandbox == nil {
		return nil
	}
	if refused := l.sandbox.refusedSince(since); len(refused) > 0 {
		last := refused[len(refused)-1]
		return fmt.Errorf("the sandbox refused %s: %w", last.host, last.err)
	}
	return nil
}

func explainHTTP(ctx context.Context, l *lease, request HTTPRequest, began time.Time, err error) error {
	_, coded := errors.AsType[*fault.Error](err)
	address, _ := url.Parse(request.URL)
	switch refused := l.refusal(began); {
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fault.New(fault.Timeout, "the response had not ended after %d ms; raise timeoutMs, or run curl with process_start for a stream", request.Timeout.Milliseconds())
	case ctx.Err() != nil:
		return fault.New(fault.Failed, "the request was stopped; make it again if it is still needed")
	case coded:
		return err
	case refused != nil:
		return refused
	case l.ownLoopback() && policy.IsLoopback(address.Hostname()) && len(l.kernelListeners(ctx, portOf(address))) == 0:
		return fault.New(ConnectionFailed, "%s", hint.Port(strconv.Itoa(portOf(address))))
	}
	return fault.New(ConnectionFailed, "%v; check the address, and that its server is up", err)
}
