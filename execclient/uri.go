package execclient

import (
	"fmt"
	"net/url"
	"strings"
)

// fileURI is a path that travels as a file URI.
type fileURI string

// MarshalText writes the server's canonical form. Any other spelling in a
// sandbox entry, such as the one net/url produces, crashes the server.
func (p fileURI) MarshalText() ([]byte, error) {
	path := string(p)
	uri := []byte("file://")
	if share, ok := strings.CutPrefix(path, "//"); ok {
		path = share
	} else if !strings.HasPrefix(path, "/") {
		uri = append(uri, '/') // a drive letter
	}
	for _, b := range []byte(path) {
		if b <= ' ' || b >= 0x7F || strings.IndexByte("\"#%<>?\\^`{}", b) >= 0 {
			uri = fmt.Appendf(uri, "%%%02X", b)
		} else {
			uri = append(uri, b)
		}
	}
	return uri, nil
}

func (p *fileURI) UnmarshalText(uri []byte) error {
	path, err := url.PathUnescape(strings.TrimPrefix(string(uri), "file://"))
	switch {
	case !strings.HasPrefix(path, "/"):
		path = "//" + path
	case len(path) >= 4 && path[2:4] == ":/":
		path = path[1:]
	}
	*p = fileURI(path)
	return err
}
