package tunnel

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
)

// child is a tunnel program that tells its address in its log.
type child struct {
	program string
	install string // where to get it
	args    []string
	env     []string
	// read interprets one line of the log.
	read func(line string) news
}

// news is what one log line says. Most say nothing.
type news struct {
	url       string // the address that was assigned
	connected bool   // the address is served from now on
	trouble   string
}

func (c child) provider(searchPath string) (provider, error) {
	for _, folder := range filepath.SplitList(searchPath) {
		if path, err := exec.LookPath(filepath.Join(folder, c.program)); err == nil && filepath.IsAbs(folder) {
			return func(ctx context.Context, report func(Status)) error { return c.run(ctx, path, report) }, nil
		}
	}
	return nil, fmt.Errorf("%s is not on PATH; install it from %s, or use --tunnel tailscale, which is built in", c.program, c.install)
}

func (c child) run(ctx context.Context, path string, report func(Status)) error {
	// Linux ties the child's life to the thread that started it.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	log, output := io.Pipe()
	command := exec.CommandContext(ctx, path, c.args...)
	command.Env, command.Stdout, command.Stderr = c.env, output, output
	command.SysProcAttr = dyingWithParent()
	command.WaitDelay = time.Second
	if err := command.Start(); err != nil {
		return fmt.Errorf("%s did not start: %w; reinstall it from %s", c.program, err, c.install)
	}
	exit := make(chan error, 1)
	go func() {
		exit <- cmp.Or(command.Wait(), errors.New("exit status 0"))
		_ = output.Close()
	}()
	lastWords := c.follow(log, report)
	return fmt.Errorf("%s stopped (%w) and is being restarted: %s", c.program, <-exit, lastWords)
}

// follow reads the log to its end and returns the best explanation for that end.
func (c child) follow(log io.Reader, report func(Status)) string {
	var url, trouble, last string
	up := false
	for lines := bufio.NewScanner(log); lines.Scan(); {
		said := c.read(lines.Text())
		url, trouble = cmp.Or(said.url, url), cmp.Or(oneLine(said.trouble), trouble)
		last = cmp.Or(oneLine(lines.Text()), last)
		switch {
		case said.connected && url != "":
			up, trouble = true, ""
			report(Status{URL: url})
		case said.connected:
			report(Status{Failed: true, Message: c.program + " is connected but named no address; set tunnel.hostname to the tunnel's public name"})
		case said.trouble != "" && !up:
			report(Status{Failed: true, Message: c.program + " is not connected yet: " + trouble})
		}
	}
	_, _ = io.Copy(io.Discard, log) // after a line too long to scan, the child must not block
	return cmp.Or(trouble, last, "it printed nothing")
}

func oneLine(text string) string {
	return fmt.Sprintf("%.400s", strings.Join(strings.Fields(ansi.Strip(text)), " "))
}
