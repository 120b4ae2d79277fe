package upstream

import (
	"net/http"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"codehands/router/config"
)

// overHTTP relies on the SDK to follow no redirect that would take the headers to another origin.
func overHTTP(settings config.MCPServer) mcp.Transport {
	return &mcp.StreamableClientTransport{
		Endpoint:             settings.URL,
		HTTPClient:           &http.Client{Transport: &directOverHTTP{next: withHeaders(settings.Headers)}},
		DisableStandaloneSSE: true,
		MaxRetries:           1,
	}
}

type withHeaders map[string]string

func (h withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, value := range h {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	return response, err
}

// withoutURL keeps a server's address out of an error, since it may hold a key.
func withoutURL(err error, address string) string {
	if address == "" {
		return err.Error()
	}
	return strings.ReplaceAll(err.Error(), address, "its url")
}
