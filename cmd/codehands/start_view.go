package main

import (
	"os"

	"github.com/spf13/cobra"

	"codehands/cmd/codehands/internal/term"
	"codehands/cmd/codehands/internal/timeline"
	"codehands/router/control"
	"codehands/router/inert"
	"codehands/router/state"
)

// runView is the terminal of `codehands start`.
type runView struct {
	cmd *cobra.Command
	dir state.Dir
	out *term.Output
}

func (v runView) show(event control.RunEvent) {
	if event.Serving != nil {
		v.welcome(*event.Serving)
	}
	if event.PublicURL != "" {
		v.out.Printf("Public address: %s", v.out.Cyan(inert.Line(event.PublicURL)))
		v.explainPublic()
	}
	if event.Note != "" {
		v.out.Printf("%s", inert.Text(event.Note))
	}
	if event.Problem != "" {
		printProblems(v.out, event.Problem)
	}
}

func (v runView) welcome(status control.Status) {
	if name := v.out.Bold("CodeHands " + status.Version); status.PID == os.Getpid() {
		v.out.Printf("%s is serving. Ctrl-C stops it.", name)
	} else {
		v.out.Printf("%s was running already, and this has joined it. Ctrl-C leaves its jobs running; `codehands stop` ends them.", name)
	}
	v.out.Table(statusRows(v.out, status))
	v.out.Printf("\nConnect an app on this machine: %s (or claude-desktop, codex, cursor, vscode).", v.out.Bold("codehands connect claude-code"))
	v.out.Printf("Any other client sends the output of `codehands token` as its bearer token.")
	if status.PublicURL != "" {
		v.explainPublic()
	} else if status.Tunnel == "" {
		v.out.Printf("For ChatGPT or claude.ai, start with %s.", v.out.Bold("--tunnel tailscale"))
	}
	if status.Version != version() {
		printProblems(v.out, "this joined a running CodeHands of another version; to switch, run `codehands stop` and start again")
	}
	printProblems(v.out, status.Problems...)
	v.out.Printf("")
	go attendApprovals(v.cmd, v.dir)
	go func() {
		if err := timeline.Live(v.cmd.Context(), v.dir, v.out); err != nil && v.cmd.Context().Err() == nil {
			printProblems(v.out, "the timeline stopped: "+err.Error())
		}
	}()
}

func (v runView) explainPublic() {
	v.out.Printf("Add the public address as a connector; %s or %s shows the steps.", v.out.Bold("codehands connect chatgpt"), v.out.Bold("claude"))
	if err := ensurePassphrase(v.cmd, v.dir); err != nil {
		printProblems(v.out, err.Error())
	}
}
