package gate

import (
	"testing"

	"codehands/execclient"
	"codehands/policy/fault"
	"codehands/router/state"
)

func TestADownloadOfNoStatedLengthStopsAtTheLimit(t *testing.T) {
	body := must(newHTTPBody(HTTPRequest{SaveAs: "file"}, state.Dir(t.TempDir())))
	defer body.discard()
	body.size = maxDownloadBytes - 1 // as if that much had come
	for range 3 {
		body.write([]byte("x"))
	}
	_, err := body.await(t.Context(), new(execclient.HTTPResponse), true, false)
	if stored := must(body.file.Stat()).Size(); !fault.Is(err, fault.TooLarge) || stored != 1 {
		t.Errorf("got %v, with %d of the last 3 bytes stored", err, stored)
	}
}
