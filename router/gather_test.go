package router

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
)

func TestRepliesOfAnySizeArriveWholeOnOneConnection(t *testing.T) {
	bodyOf := func(size int) []byte { return bytes.Repeat([]byte(strconv.Itoa(size)), size)[:size] }
	peers := make(chan string, 1)
	web := httptest.NewUnstartedServer(nil)
	web.Listener = gatheringListener{web.Listener}
	web.Config = new(lobby).server(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		peers <- r.RemoteAddr
		writeWhole(w, r, bodyOf(size))
	}))
	web.Start()
	defer web.Close()
	connections := map[string]bool{}
	for _, size := range []int{1, 4000, 4097, maxGathered, maxGathered + 1, 1 << 20, 5000} {
		response, err := web.Client().Get(web.URL + "?" + strconv.Itoa(size))
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if connections[<-peers] = true; err != nil || !bytes.Equal(body, bodyOf(size)) || len(connections) != 1 {
			t.Errorf("%d bytes came as %d, over %d connections: %v", size, len(body), len(connections), err)
		}
	}
}
