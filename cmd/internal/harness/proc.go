package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Megabytes reads one of the process's memory figures from Linux, such as
// VmRSS or its peak, VmHWM.
func (s *Server) Megabytes(figure string) float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.PID()))
	_, line, _ := strings.Cut(string(status), figure+":")
	var kilobytes float64
	if _, err := fmt.Sscan(line, &kilobytes); err != nil {
		panic(fmt.Sprintf("process %d has no %s: %v", s.PID(), figure, err))
	}
	return kilobytes / 1024
}

// Executors returns the ids of the exec-servers that descend from the process, outermost first.
func (s *Server) Executors() []int { return executorsBelow(s.PID()) }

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
