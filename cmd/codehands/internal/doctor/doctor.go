// Package doctor tries each hop between a client and a workspace for real.
package doctor

import (
	"context"
	"fmt"
	"io"
	"maps"
	"os"
	"runtime"
	"slices"
	"sync"

	"codehands/execclient/codex"
	"codehands/policy/fault"
	"codehands/router"
	"codehands/router/config"
	"codehands/router/state"
)

// Finding is the outcome of one check. Unless it is fine, Detail names the next step.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
}

// Status is how a check went.
type Status string

// A Warning is something that the owner may not intend. A Fault keeps calls from working.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Fault   Status = "fault"
)

// judge is a finding that is fine unless err is set.
func judge(check string, err error, fine string) Finding {
	if err != nil {
		return Finding{check, Fault, err.Error()}
	}
	return Finding{check, OK, fine}
}

// Examine runs the checks side by side, and returns their findings from the inside out.
func Examine(ctx context.Context, dir state.Dir, progress io.Writer) []Finding {
	store, err := config.Open(dir)
	if err != nil {
		return []Finding{{"config", Fault, err.Error()}}
	}
	settings := store.Current()
	checks := []func() []Finding{func() []Finding { return checkConfig(dir, settings) }}
	for _, name := range append([]string{""}, slices.Sorted(maps.Keys(settings.Machines))...) {
		checks = append(checks, func() []Finding { return checkMachine(ctx, dir, store, name, progress) })
	}
	checks = append(checks, func() []Finding { return checkServer(ctx, dir, store) }, func() []Finding { return checkClients(dir) })

	findings := make([][]Finding, len(checks))
	var running sync.WaitGroup
	for i, check := range checks {
		running.Go(func() { findings[i] = check() })
	}
	running.Wait()
	return slices.Concat(findings...)
}

func checkConfig(dir state.Dir, settings *config.Config) []Finding {
	findings := []Finding{{"config", OK, config.Path(dir)}}
	if info, err := os.Stat(string(dir)); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&^state.DirMode != 0 {
		findings = append(findings, Finding{"config", Warning, fmt.Sprintf("other users can look into %s; run `chmod 700` on it", dir)})
	}
	for _, warning := range router.UnknownTools(settings) {
		findings = append(findings, Finding{"config", Warning, warning})
	}
	for _, workspace := range settings.Workspaces {
		if !workspace.Sandbox.Enabled {
			findings = append(findings, Finding{"config", Warning, "commands in " + workspace.Name + " run with all your rights, since sandbox.enabled is false"})
		}
	}
	return findings
}

func checkMachine(ctx context.Context, dir state.Dir, store *config.Store, name string, progress io.Writer) []Finding {
	on := ""
	if name != "" {
		on = " on " + name
	}
	probed, err := router.Probe(ctx, dir, store, name, progress)
	executor := judge("codex"+on, err, fmt.Sprintf("%s answers on %s: %s", probed.Version, probed.System, probed.Binary))
	if err != nil {
		return []Finding{executor}
	}
	if probed.Version != codex.Version {
		executor.Status = Warning
		executor.Detail += "; CodeHands is tested with " + codex.Version
	}
	sandbox := judge("sandbox"+on, probed.Sandbox, "a command ran in it, and a file outside was out of reach")
	if probed.System == "windows" && fault.Is(probed.Sandbox, "SANDBOX_UNAVAILABLE") {
		sandbox.Status = Warning // Windows has none, so there is nothing to mend
	}
	findings := []Finding{executor, sandbox}

	opened := -len(probed.Workspaces)
	for _, workspace := range store.Current().Workspaces {
		if workspace.Machine == name {
			opened++
		}
	}
	if opened > 0 {
		findings = append(findings, Finding{"workspaces" + on, OK, fmt.Sprint(opened, " found")})
	} else if name == "" && len(store.Current().Workspaces) == 0 {
		findings = append(findings, Finding{"workspaces", Warning, config.NoWorkspaces})
	}
	for _, err := range probed.Workspaces {
		findings = append(findings, Finding{"workspaces" + on, Warning, err.Error()})
	}
	return findings
}
