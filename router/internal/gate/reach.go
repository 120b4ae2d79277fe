package gate

import (
	"context"
	"os"
	"path/filepath"
	"sync"

	"codehands/router/config"
	"codehands/router/internal/notes"
	"codehands/router/internal/secrets"
	"codehands/router/internal/transfer"
	"codehands/router/internal/upstream"
)

type gateReach struct {
	notes notes.Store

	desk   transfer.Desk
	origin func() string
	// holdsSecrets names the downloads that were stopped half way by a secret.
	holdsSecrets sync.Map

	gateway *upstream.Gateway
	// mountedMasker knows the mounted servers' credentials, which only their results can hold.
	mountedMasker *secrets.Masker
	mounting      sync.Mutex
	mounted       *config.Config
}

func (g *Gate) openReach() {
	g.notes.Dir = g.options.State
	g.mountedMasker = secrets.New(g.maskingKey)
	g.gateway = upstream.New(upstream.Host{Folder: filepath.Join(g.cache, "mcp"), Path: g.trustedPath})
	g.options.Config.OnChange(func(*config.Config) { g.mountServers() })
}

// trustedPath is the owner's login PATH without the folders that commands can write.
func (g *Gate) trustedPath(ctx context.Context) string {
	login, err := g.current().hosts[""].Login(ctx)
	if err != nil {
		return os.Getenv("PATH")
	}
	return login.TrustedPath
}
