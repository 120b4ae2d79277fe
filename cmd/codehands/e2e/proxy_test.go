package e2e

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"testing"

	"codehands/cmd/internal/harness"
)

// proxyTo stands in for a tunnel: it forwards each request to the site, with its Host and the added headers.
func proxyTo(t *testing.T, site *harness.Site, added http.Header) *httptest.Server {
	t.Helper()
	target, err := url.Parse(site.URL(""))
	if err != nil {
		t.Fatal(err)
	}
	proxy := &httputil.ReverseProxy{Rewrite: func(request *httputil.ProxyRequest) {
		request.SetURL(target)
		request.Out.Host = request.In.Host
		maps.Copy(request.Out.Header, added)
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Otherwise net/http closes the request's body at the reply's first byte. If the proxy is
		// still checking that body for its end, it hangs up on the site and the reply is cut short.
		if err := http.NewResponseController(w).EnableFullDuplex(); err != nil {
			t.Error(err)
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server
}
