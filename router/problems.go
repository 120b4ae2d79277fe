package router

import (
	"context"
	"fmt"
	"slices"

	"codehands/router/config"
	"codehands/router/control"
	"codehands/router/internal/tools"
)

// problems are what the owner should put right, each with its remedy.
func (c *Core) problems() []string {
	problems := append(c.config.Warnings(), UnknownTools(c.config.Current())...)
	if err := c.config.Fault(); err != nil {
		problems = append(problems, err.Error()+" (the last good config stays in use)")
	}
	if err := c.gate.Health(); err != nil {
		problems = append(problems, err.Error())
	} else if err := c.unprepared.Load(); err != nil {
		problems = append(problems, (*err).Error())
	}
	if r := c.run.Load(); r != nil {
		if status := r.tunnel.Load(); status != nil && status.Failed {
			problems = append(problems, status.Provider+": "+status.Message)
		}
		if now := c.config.Current(); now.Port != r.began.Port || now.Tunnel.Provider != r.began.Tunnel.Provider {
			problems = append(problems, "port or tunnel has changed in the config; that takes effect at the next `codehands start`")
		}
	}
	return problems
}

// UnknownTools warns of each name in disabledTools that turns nothing off.
func UnknownTools(settings *config.Config) (warnings []string) {
	var names []string
	for _, tool := range tools.All().Tools() {
		names = append(names, tool.Name)
	}
	for _, name := range settings.DisabledTools {
		if !slices.Contains(names, name) {
			warnings = append(warnings, fmt.Sprintf("disabledTools has %q, which is no tool; %s", name, config.Suggest(name, names)))
		}
	}
	return warnings
}

// prepare finds Codex and tests the sandbox. Nothing waits for it.
func (c *Core) prepare(ctx context.Context) {
	switch err := c.gate.Prepare(ctx); {
	case ctx.Err() != nil:
		return
	case err != nil:
		c.unprepared.Store(&err)
	default:
		c.unprepared.Store(nil)
	}
	c.report()
}

// report shows new problems in the terminal of `codehands start`, if there is one.
func (c *Core) report() {
	if r := c.run.Load(); r != nil {
		<-r.announced
		for _, problem := range r.news(c.problems()) {
			r.tell(control.RunEvent{Problem: problem})
		}
	}
}

// news returns those of the present problems that were not there last time.
func (r *run) news(problems []string) []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	fresh := slices.DeleteFunc(slices.Clone(problems), func(problem string) bool { return slices.Contains(r.told, problem) })
	r.told = problems
	return fresh
}
