package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"

	"codehands/policy/fault"
	"codehands/router/state"
)

// ErrNotRunning means that the state folder has no core.
var ErrNotRunning = errors.New("CodeHands is not running; start it with `codehands start`")

// Client talks to the core of one state folder. It holds nothing open between calls.
type Client struct {
	dir  state.Dir
	http http.Client
}

// Dial returns a client of dir's core, or ErrNotRunning.
func Dial(ctx context.Context, dir state.Dir) (*Client, error) {
	client := &Client{dir: dir}
	client.http.Transport = &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return client.dial(ctx) },
	}
	conn, err := client.dial(ctx)
	if err != nil {
		return nil, err
	}
	return client, conn.Close()
}

func (c *Client) dial(ctx context.Context) (net.Conn, error) {
	return atSocket(c.dir, func(path string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
		if err != nil && ctx.Err() == nil && !errors.Is(err, fs.ErrPermission) {
			return nil, ErrNotRunning
		}
		return conn, err
	})
}

func newRequest(ctx context.Context, path string, in any) (*http.Request, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	return http.NewRequestWithContext(ctx, http.MethodPost, "http://core"+path, bytes.NewReader(body))
}

// post sends in to a route and returns the successful response.
func (c *Client) post(ctx context.Context, path string, in any) (*http.Response, error) {
	request, err := newRequest(ctx, path, in)
	if err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if errors.Is(err, ErrNotRunning) {
		return nil, ErrNotRunning
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		defer response.Body.Close()
		return nil, refusal(response)
	}
	return response, nil
}

// refusal is the error that a failed response carries.
func refusal(response *http.Response) error {
	var failure fault.Error
	if json.NewDecoder(response.Body).Decode(&failure) != nil || failure.Message == "" {
		return fmt.Errorf("the running CodeHands answered %s and may be another version; run `codehands stop` and try again", response.Status)
	}
	return &failure
}
