package tools

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"codehands/patchhelper"
	"codehands/router/approval"
	"codehands/router/internal/gate"
	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

const longestHeader = 2000

type httpInput struct {
	Method           string            `json:"method" default:"GET"`
	URL              string            `json:"url"`
	Headers          map[string]string `json:"headers,omitzero"`
	Body             string            `json:"body,omitzero"`
	TimeoutMs        int               `json:"timeoutMs" default:"30000" min:"1"`
	MaxResponseBytes int               `json:"maxResponseBytes" default:"60000"`
	SaveAs           string            `json:"saveAs,omitzero"`
	Overwrite        bool              `json:"overwrite,omitzero"`
}

type httpOutput struct {
	Method        string            `json:"method"`
	URL           string            `json:"url"`
	Status        int               `json:"status,omitzero"`
	Headers       map[string]string `json:"headers" doc:"Names are in lower case"`
	Body          string            `json:"body"`
	ReturnedBytes int               `json:"returnedBytes"`
	TotalBytes    *int64            `json:"totalBytes,omitzero" doc:"Absent if the body was left before its end and gave no length"`
	BodyTruncated bool              `json:"bodyTruncated"`
	SavedAs       string            `json:"savedAs,omitzero"`
	ProcessID     string            `json:"processId,omitzero" doc:"Given when the request outlasts the call"`
	Notes         []string          `json:"notes,omitempty"`

	unsaved bool
}

// Succeeded stops a batch whose next step needs an answer or a file that is not there.
func (out httpOutput) Succeeded() bool { return out.ProcessID == "" && !out.unsaved }

func (in httpInput) request() gate.HTTPRequest {
	return gate.HTTPRequest{
		Method: strings.ToUpper(in.Method), URL: in.URL, Headers: in.Headers, Body: in.Body, Timeout: milliseconds(in.TimeoutMs),
		MaxBytes: min(in.MaxResponseBytes, toolkit.Window), SaveAs: in.SaveAs, Overwrite: in.Overwrite,
	}
}

func (in httpInput) Approvals(ctx context.Context, call *toolkit.Call) []approval.Request {
	workspace, err := fileWorkspace(ctx, call, in.SaveAs)
	if err != nil {
		return nil
	}
	return workspace.HTTPApprovals(ctx, in.request())
}

func httpRequest() *toolkit.Tool {
	return toolkit.Each(toolkit.Spec{
		Name:        "http_request",
		Title:       "HTTP request",
		Description: "Makes HTTP requests from the sandbox, whose localhost has its jobs' servers. saveAs downloads to a file.",
		OpenWorld:   true,
	}, func(ctx context.Context, call *toolkit.Call, in httpInput) (httpOutput, error) {
		request := in.request()
		out := httpOutput{Method: request.Method}
		workspace, err := fileWorkspace(ctx, call, in.SaveAs)
		if err != nil {
			return out, err
		}
		response, err := workspace.HTTP(ctx, request, call.Patience(untilExitWaitMs))
		out.Status, out.TotalBytes, out.SavedAs, out.ProcessID = response.Status, response.TotalBytes, response.SavedAs, response.ProcessID
		out.show(call, response)
		if out.unsaved = in.SaveAs != "" && out.SavedAs == ""; out.ProcessID != "" {
			out.Notes = append(out.Notes, "It carries on as a job; call process_read with untilExit for its outcome.")
		} else if out.unsaved && err == nil {
			out.Notes = append(out.Notes, "Nothing was saved, because the status is not a success.")
		}
		return out, err
	})
}

// show fits the headers and the body into the response.
func (out *httpOutput) show(call *toolkit.Call, response gate.HTTPResponse) {
	headersWeight := 0
	for _, name := range slices.Sorted(maps.Keys(response.Headers)) {
		if out.Headers == nil {
			out.Headers = map[string]string{}
		} else if headersWeight > toolkit.Window/4 {
			out.Notes = append(out.Notes, "Some headers were left out; curl -I shows them all.")
			break
		}
		shown, value := patchhelper.Clip(name, 0, longestHeader), patchhelper.Clip(response.Headers[name], 0, longestHeader)
		out.Headers[shown], headersWeight = value, headersWeight+window.Weight(shown+value)+len(`"":"",`)
	}
	body := string(response.Body)
	if out.BodyTruncated = response.Truncated; strings.ContainsRune(body, 0) {
		out.BodyTruncated, out.Notes = true, append(out.Notes, "The body is binary; saveAs gets it.")
		return
	} else if !utf8.ValidString(body) {
		body, out.Notes = strings.ToValidUTF8(body, "\uFFFD"), append(out.Notes, "The body is not UTF-8; saveAs gets its exact bytes.")
	}
	room := max(0, call.Claim(window.Weight(body)+headersWeight)-headersWeight)
	for weight := window.Weight(body); weight > room; weight = window.Weight(body) {
		body, out.BodyTruncated = strings.ToValidUTF8(body[:len(body)*room/weight], ""), true
	}
	if out.Body, out.ReturnedBytes = body, len(body); out.BodyTruncated && out.TotalBytes != nil {
		out.Notes = append(out.Notes, "The body goes on; saveAs gets all of it.")
	}
}
