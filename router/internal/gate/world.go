package gate

import (
	"context"
	"os"
	"reflect"
	"slices"

	"codehands/execclient"
	"codehands/execclient/codex"
	"codehands/router/config"
	"codehands/router/internal/machine"
)

// world is one reading of the config, with the machines and workspaces that
// serve it. Those carry over to the next world unless the owner changed them.
type world struct {
	config *config.Config
	hosts  map[string]*host // by name; this machine's is empty
	sites  []*site          // in the config's order
}

// host is a machine with what its workspaces share.
type host struct {
	*machine.Machine
	address config.Machine
	locks   pathLocks
}

// current returns the world of the newest config.
func (g *Gate) current() *world {
	if last := g.world.Load(); last.config == g.options.Config.Current() {
		return last
	}
	g.updating.Lock()
	defer g.updating.Unlock()
	last, newest := g.world.Load(), g.options.Config.Current()
	if last.config == newest || g.life.Err() != nil {
		return last
	}
	next := &world{config: newest, hosts: g.hostsFor(newest, last)}
	for _, settings := range newest.Workspaces {
		host := next.hosts[settings.Machine]
		at := slices.IndexFunc(last.sites, func(s *site) bool { return s.host == host && s.path == settings.Path })
		if at >= 0 && !slices.Contains(next.sites, last.sites[at]) {
			next.sites = append(next.sites, last.sites[at])
		} else {
			next.sites = append(next.sites, g.newSite(host, settings))
		}
		next.sites[len(next.sites)-1].configure(settings, newest)
	}
	g.world.Store(next)
	last.retire(next)
	return next
}

// retire ends what the next world no longer has.
func (w *world) retire(next *world) {
	for _, site := range w.sites {
		if !slices.Contains(next.sites, site) {
			site.remove()
		}
	}
	for name, host := range w.hosts {
		if next.hosts[name] != host {
			go host.Close()
		}
	}
}

func (g *Gate) hostsFor(settings *config.Config, last *world) map[string]*host {
	hosts := map[string]*host{}
	keep := func(name string, address config.Machine) {
		if hosts[name] = last.hosts[name]; hosts[name] == nil || !reflect.DeepEqual(hosts[name].address, address) {
			hosts[name] = &host{Machine: machine.New(g.machineOptions(name, address)), address: address}
		}
	}
	keep("", config.Machine{CodexBinary: settings.CodexBinary})
	for name, address := range settings.Machines {
		keep(name, address)
	}
	return hosts
}

func (g *Gate) machineOptions(name string, address config.Machine) machine.Options {
	options := machine.Options{
		Label: "the machine " + name, Cache: "~/" + execclient.RemoteCache, State: "~/.codehands",
		Launch: func(ctx context.Context) (execclient.Launch, error) { return g.launch(ctx, address) },
		Workspaces: func() []string {
			return workspacePaths(g.options.Config.Current(), func(w config.Workspace) bool { return w.Machine == name })
		},
	}
	if name == "" {
		options.Label, options.Cache, options.State = "this machine", g.cache, string(g.options.State)
		options.FileExecutor = execclient.OneCoreHelps()
		options.Helper, _ = os.Executable() // without it, the two features that need it say so
	}
	options.OnCrash = func() {
		g.callers.announce(nil, "The executor on "+options.Label+" was restarted. Its running jobs are lost; their output can still be read.")
	}
	return options
}

func (g *Gate) launch(ctx context.Context, address config.Machine) (execclient.Launch, error) {
	switch {
	case address.SSH != "":
		return execclient.SSH(address.SSH, address.SSHArgs, address.CodexBinary), nil
	case len(address.Command) > 0:
		return execclient.Prefixed(address.Command, address.CodexBinary), nil
	}
	binary, err := codex.Find(ctx, address.CodexBinary, g.options.Progress)
	return execclient.Local(binary, g.cache), err
}

func workspacePaths(settings *config.Config, wanted func(config.Workspace) bool) []string {
	var paths []string
	for _, workspace := range settings.Workspaces {
		if wanted(workspace) {
			paths = append(paths, workspace.Path)
		}
	}
	return paths
}
