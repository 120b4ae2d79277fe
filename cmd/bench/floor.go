package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"os"
	"os/exec"

	"codehands/cmd/internal/harness"
	"codehands/execclient"
)

// The floor is the least that any server on exec-server can take for a file
// call: one thread that passes each call on, with no policy, masking, history or log.

const longestLine = 4 << 20

// floorClient reaches the floor through two cats, which stand for an ideal stdio adapter.
func (s *stage) floorClient() *harness.Client {
	self, err := os.Executable()
	s.check(err)
	return s.peer(s.command("sh", "-c", `cat | "$0" -floor "$1" | cat`, self, harness.Codex(s.t).Binary))
}

type floorRequest struct {
	ID     jsontext.Value `json:"id"`
	Params struct {
		Name      string `json:"name"`
		Arguments struct {
			Path    string `json:"path"`
			Content string `json:"content"`
		} `json:"arguments"`
	} `json:"params"`
}

// floorFile is the params and the result of exec-server's file calls.
type floorFile struct {
	Client  string         `json:"clientName,omitzero"`
	Path    string         `json:"path,omitzero"`
	Data    []byte         `json:"dataBase64,omitzero"`
	Content string         `json:"content,omitzero"`
	Entries jsontext.Value `json:"entries,omitzero"`
}

type floor struct {
	requests *os.File
	replies  *bufio.Reader
}

// serveFloor answers MCP calls on stdin until it ends.
func serveFloor(codex string) error {
	argv := execclient.Local(codex, "").Argv
	server := exec.CommandContext(context.Background(), argv[0], argv[1:]...)
	requests, _ := server.StdinPipe() // fails only once started
	replies, _ := server.StdoutPipe()
	if err := execclient.StartOnOneCore(server); err != nil {
		return err
	}
	replies.(*os.File).Fd() // makes reads block, which spares Go's poller
	f := floor{requests.(*os.File), bufio.NewReaderSize(replies, longestLine)}
	_, err := f.call("initialize", floorFile{Client: "floor"})
	if err == nil {
		_, err = f.requests.WriteString(`{"method":"initialized","params":{}}` + "\n")
	}
	lines := bufio.NewScanner(os.Stdin)
	for lines.Buffer(nil, longestLine); err == nil && lines.Scan(); {
		var request floorRequest
		if err = json.Unmarshal(lines.Bytes(), &request); err == nil && request.ID != nil {
			err = f.answer(request)
		}
	}
	return err
}

func (f floor) answer(request floorRequest) (err error) {
	var result floorFile
	file := floorFile{Path: "file://" + request.Params.Arguments.Path}
	switch request.Params.Name {
	case "fs_readFile":
		result, err = f.call("fs/readFile", file)
		result = floorFile{Content: string(result.Data)}
	case "fs_readDirectory":
		result, err = f.call("fs/readDirectory", file)
	case "fs_writeFile":
		_, _ = f.call("fs/readFile", file) // the old bytes give the file's style, if it exists
		file.Data = []byte(request.Params.Arguments.Content)
		result, err = f.call("fs/writeFile", file)
	}
	object, encodingErr := json.Marshal(result)
	text, quotingErr := jsontext.AppendQuote(nil, object)
	_, writingErr := os.Stdout.Write(bytes.Join([][]byte{[]byte(`{"id":`), request.ID, []byte(`,"result":{"content":[{"type":"text","text":`), text, []byte("}]}}\n")}, nil))
	return errors.Join(err, encodingErr, quotingErr, writingErr)
}

func (f floor) call(method string, params floorFile) (floorFile, error) {
	line, err := json.Marshal(struct {
		ID     int       `json:"id"`
		Method string    `json:"method"`
		Params floorFile `json:"params"`
	}{1, method, params})
	if err == nil {
		_, err = f.requests.Write(append(line, '\n'))
	}
	if err == nil {
		line, err = f.replies.ReadSlice('\n')
	}
	var reply struct {
		Result *floorFile `json:"result"`
	}
	if err != nil || json.Unmarshal(line, &reply) != nil || reply.Result == nil {
		return floorFile{}, errors.Join(err, errors.New(string(line)))
	}
	return *reply.Result, nil
}
