package control

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"sync"

	"codehands/policy/fault"
)

// Route is the path of one request and its answer. Declared once as a constant,
// it keeps the core and the command line in agreement about both types.
// A handler's error reaches the caller as a *fault.Error.
type Route[In, Out any] string

// None is the type of an empty request or answer.
type None struct{}

// Handle serves the route on the core's mux.
func (r Route[In, Out]) Handle(mux *http.ServeMux, serve func(context.Context, In) (Out, error)) {
	handle(mux, string(r), func(w http.ResponseWriter, request *http.Request, in In) error {
		out, err := serve(request.Context(), in)
		if err != nil {
			return err
		}
		return json.NewEncoder(w).Encode(out)
	})
}

// Call asks the core.
func (r Route[In, Out]) Call(ctx context.Context, core *Client, in In) (Out, error) {
	var out Out
	response, err := core.post(ctx, string(r), in)
	if err != nil {
		return out, err
	}
	defer response.Body.Close()
	return out, json.NewDecoder(response.Body).Decode(&out)
}

// Stream is the path of a request that is answered with events until either side leaves.
type Stream[In, Event any] string

type frame[Event any] struct {
	Event Event        `json:"event,omitzero"`
	Error *fault.Error `json:"error,omitempty"`
}

// Handle serves the stream on the core's mux. The context ends when the follower
// leaves or the core stops. Any goroutine may call send; after serve has returned it does nothing.
func (s Stream[In, Event]) Handle(mux *http.ServeMux, serve func(ctx context.Context, in In, send func(Event)) error) {
	handle(mux, string(s), func(w http.ResponseWriter, request *http.Request, in In) error {
		var mu sync.Mutex
		open := true
		write := func(next frame[Event]) {
			mu.Lock()
			defer mu.Unlock()
			if open && json.NewEncoder(w).Encode(next) == nil {
				_ = http.NewResponseController(w).Flush()
			}
		}
		defer func() {
			mu.Lock()
			defer mu.Unlock()
			open = false
		}()
		if err := serve(request.Context(), in, func(event Event) { write(frame[Event]{Event: event}) }); err != nil {
			write(frame[Event]{Error: fault.From(err)})
		}
		return nil
	})
}

// Follow passes each event to receive until the core ends the stream or ctx is done.
func (s Stream[In, Event]) Follow(ctx context.Context, core *Client, in In, receive func(Event)) error {
	response, err := core.post(ctx, string(s), in)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for decoder := json.NewDecoder(response.Body); ; {
		var next frame[Event]
		switch err := decoder.Decode(&next); {
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return errors.New("CodeHands ended abruptly; run the command again")
		case err != nil:
			return err
		case next.Error != nil:
			return next.Error
		}
		receive(next.Event)
	}
}

func handle[In any](mux *http.ServeMux, path string, serve func(http.ResponseWriter, *http.Request, In) error) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, request *http.Request) {
		var in In
		// The server notices a caller leaving only once the body has been read to its end.
		body, err := io.ReadAll(request.Body)
		if err == nil {
			err = json.Unmarshal(body, &in)
		}
		if err == nil {
			err = serve(w, request, in)
		}
		if err != nil {
			w.WriteHeader(http.StatusUnprocessableEntity)
			_ = json.NewEncoder(w).Encode(fault.From(err))
		}
	})
}
