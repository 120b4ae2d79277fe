package machine

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"codehands/execclient"
	"codehands/policy"
)

const probeTimeout = 10 * time.Second

// Login is the owner's set-up, as a terminal of theirs would see it.
type Login struct {
	// Env holds every variable, credentials included. Commands get only what policy keeps of it.
	Env policy.Env
	// TrustedPath is Env's PATH without the folders that commands can write.
	TrustedPath string
	// Helper is the codehands binary on the machine, or empty.
	Helper string
	// Registries is where the owner's package tools download from.
	Registries policy.Registries

	toolEnv   policy.Env // those tools' settings, without credentials
	npmrc     string
	goRoot    string
	addsProxy bool // the login shell names a proxy that the shared server does not know
}

// Login returns the owner's set-up. The first call runs their login shell.
func (m *Machine) Login(ctx context.Context) (*Login, error) { return m.login.Get(ctx) }

func (m *Machine) findLogin(ctx context.Context) (*Login, error) {
	s, err := m.survey(ctx)
	if err != nil {
		return nil, err
	}
	inherited, env := s.loginEnv(ctx)
	// Codex puts folders of its own first. Its rg is worth keeping, but not before the owner's.
	folders := slices.DeleteFunc(s.System.SplitPath(env["PATH"]), func(folder string) bool {
		return s.System.Contains(s.CodexRoot, folder) || strings.Contains(folder, "/codex-home/tmp/")
	})
	env["PATH"] = s.System.JoinPath(append(folders, s.System.Parent(s.Ripgrep())))
	if s.System == policy.MacOS { // launchd sets no language, and older versions lack C.UTF-8
		env["LANG"] = cmp.Or(env["LANG"], "en_US.UTF-8")
	}
	login := &Login{Env: env, TrustedPath: s.trustedPath(ctx, env["PATH"]), toolEnv: policy.Env{}}
	login.addsProxy = !maps.Equal(env.Only(policy.ProxyVariables...), inherited.Only(policy.ProxyVariables...))
	if helper := cmp.Or(m.options.Helper, s.lookPath(ctx, login, "codehands")); helper != "" {
		login.Helper, _ = s.conn.Canonicalize(ctx, s.System.Clean(helper))
	}
	s.askTools(ctx, login)
	return login, s.intact()
}

// loginEnv returns the server's variables, and the login shell's laid over
// them. A shell that fails or hangs adds nothing.
func (s *survey) loginEnv(ctx context.Context) (inherited, env policy.Env) {
	if s.System == policy.Windows { // always this machine, and there is no profile to run
		env = s.System.SpellNames(parseEnv(os.Environ()))
		return env, env
	}
	inherited = s.printEnv(ctx, nil, "/bin/sh", "-c")
	shell := cmp.Or(inherited["SHELL"], s.Shell)
	// Interactive, because nvm and its like set themselves up only there.
	login := s.printEnv(ctx, policy.Env{"PATH": s.trustedPath(ctx, inherited["PATH"])}, shell, "-i", "-l", "-c")
	// What only the starting terminal has on PATH was put there on purpose, so it goes first.
	loginPath := s.System.SplitPath(login["PATH"])
	extras := slices.DeleteFunc(s.System.SplitPath(inherited["PATH"]), func(folder string) bool { return slices.Contains(loginPath, folder) })
	return inherited, inherited.With(login, policy.Env{"PATH": s.System.JoinPath(slices.Concat(extras, loginPath))})
}

func (s *survey) printEnv(ctx context.Context, env policy.Env, shell ...string) policy.Env {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	mark := rand.Text()
	printed := &betweenMarks{mark: []byte(mark + "\n")} // the bare mark also shows up in $_
	script := "echo " + mark + "; /usr/bin/env -0; echo " + mark
	_, _ = s.conn.Pipe(ctx, execclient.Command{Argv: append(shell, script), Dir: s.Cache, Env: env, InheritEnv: true}, printed)
	return parseEnv(strings.Split(printed.found, "\x00"))
}

func parseEnv(assignments []string) policy.Env {
	env := policy.Env{}
	for _, assignment := range assignments {
		if name, value, ok := strings.Cut(strings.ToValidUTF8(assignment, ""), "="); ok && name != "" {
			env[name] = value
		}
	}
	return env
}

// betweenMarks picks our output out of whatever a profile prints, and stops
// the shell then, since something that the profile started may hold its output open.
type betweenMarks struct {
	mark, seen []byte
	found      string
}

func (b *betweenMarks) Write(chunk []byte) (int, error) {
	b.seen = append(b.seen, chunk...)
	if parts := bytes.Split(b.seen, b.mark); len(parts) > 2 {
		b.found = string(parts[len(parts)-2])
		return 0, io.EOF
	} else if len(b.seen) > 1<<20 {
		return 0, io.ErrShortBuffer
	}
	return len(chunk), nil
}

// lookPath returns where a program is on the trusted PATH, or "".
func (s *survey) lookPath(ctx context.Context, login *Login, name string) string {
	suffixes := []string{""}
	if s.System == policy.Windows {
		suffixes = []string{".exe", ".cmd"}
	}
	var candidates []string
	for _, folder := range s.System.SplitPath(login.TrustedPath) {
		for _, suffix := range suffixes {
			candidates = append(candidates, folder+"/"+name+suffix)
		}
	}
	lookups, _ := s.conn.MetadataBatch(ctx, candidates, true)
	if at := slices.IndexFunc(lookups, func(l execclient.Lookup) bool { return l.IsFile }); at >= 0 {
		return candidates[at]
	}
	return ""
}

// ask runs one of the owner's tools unconfined, and returns what it printed and
// whether the tool is there.
func (s *survey) ask(ctx context.Context, login *Login, dir string, argv ...string) (string, bool) {
	program := s.lookPath(ctx, login, argv[0])
	if program == "" {
		return "", false
	}
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	offline := policy.Env{"PATH": login.TrustedPath, "COREPACK_ENABLE_NETWORK": "0", "npm_config_update_notifier": "false", "npm_config_logs_max": "0"}
	output, _ := s.conn.Run(ctx, execclient.Command{Argv: append([]string{s.System.Native(program)}, argv[1:]...), Dir: dir, Env: login.Env.With(s.System.SpellNames(offline))})
	return strings.TrimSpace(string(output.Stdout)), true
}
