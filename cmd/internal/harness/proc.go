package harness

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"codehands/execclient"
)

// Megabytes reads one of the process's memory figures from Linux, such as
// VmRSS or its peak, VmHWM.
func (s *Server) Megabytes(figure string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	kilobytes, err := numberAfter(string(status), figure+":")
	if err != nil {
		panic(fmt.Sprintf("process %d has no %s: %v", s.PID(), figure, err))
	}
	return kilobytes / 1024
}

// LiveHeap has the core collect its garbage, and returns the megabytes that are left.
func (s *Site) LiveHeap() float64 {
	s.t.Helper()
	socket := &http.Transport{DisableKeepAlives: true, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", s.State.Path("control.sock"))
	}}
	var profile Reply
	for range 2 { // what a sync.Pool holds survives one collection
		profile = fetch(s.t, socket, http.MethodGet, "http://core/debug/pprof/heap?gc=1&debug=1", nil, "")
	}
	return must(s.t, func() (float64, error) { return numberAfter(profile.Body, "# HeapAlloc =") }) / (1 << 20)
}

func numberAfter(text, label string) (number float64, err error) {
	_, rest, _ := strings.Cut(text, label)
	_, err = fmt.Sscan(rest, &number)
	return number, err
}

// Executors returns the ids of the shared exec-server and of those in sandboxes, outermost first.
func (s *Server) Executors() []int {
	return slices.DeleteFunc(executorsBelow(s.PID()), keptToOneCore)
}

// FileExecutor returns the id of the exec-server that takes file calls, or 0 while there is none.
// On a machine with one core that is the shared one.
func (s *Server) FileExecutor() int {
	for _, pid := range executorsBelow(s.PID()) {
		if keptToOneCore(pid) || !execclient.OneCoreHelps() {
			return pid
		}
	}
	return 0
}

func keptToOneCore(pid int) bool {
	_, err := strconv.Atoi(Cores(pid))
	return err == nil && execclient.OneCoreHelps()
}

// Cores returns the list of cores that a process may run on, as Linux spells it, or "" if it has gone.
func Cores(pid int) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), "Cpus_allowed_list:\t")
	list, _, _ := strings.Cut(rest, "\n")
	return list
}

func executorsBelow(pid int) (servers []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list) // a thread may have ended
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			commandLine, _ := os.ReadFile("/proc/" + field + "/cmdline")
			if _, rest, _ := strings.Cut(string(commandLine), "\x00"); strings.HasPrefix(rest, "exec-server") {
				servers = append(servers, child)
			}
			servers = append(servers, executorsBelow(child)...)
		}
	}
	return servers
}
