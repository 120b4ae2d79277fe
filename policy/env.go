package policy

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
)

// Env is a set of environment variables.
type Env map[string]string

// CertificateVariables name the files of a company's own certificate authority.
var CertificateVariables = []string{
	"SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE",
	"CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "PIP_CERT", "CARGO_HTTP_CAINFO",
}

// ProxyVariables name the owner's own proxy.
var ProxyVariables = []string{"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}

// harmlessVariables describe the machine and hold no credentials.
var harmlessVariables = []string{
	"PATH", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ", "DEVELOPER_DIR", "SDKROOT",
	"PYENV_VERSION", "RBENV_VERSION", "RUSTUP_TOOLCHAIN",
	// Not PSMODULEPATH: one PowerShell's value stops the other from loading its modules.
	"SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "PROGRAMFILES", "PROGRAMFILES(X86)", "PROGRAMW6432",
	"COMMONPROGRAMFILES", "COMMONPROGRAMFILES(X86)", "PROGRAMDATA", "ALLUSERSPROFILE", "PUBLIC",
	"USERNAME", "USERDOMAIN", "COMPUTERNAME", "OS", "PROCESSOR_ARCHITECTURE", "NUMBER_OF_PROCESSORS",
}

// sessionVariables lead to the owner's files, agents and desktop, so only
// commands that may leave the sandbox get them.
var sessionVariables = []string{
	"HOME", "TMPDIR", "TEMP", "TMP", "USERPROFILE", "HOMEDRIVE", "HOMEPATH", "APPDATA", "LOCALAPPDATA",
	"XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "CARGO_HOME", "GOPATH",
	"SSH_AUTH_SOCK", "GNUPGHOME", "DOCKER_HOST", "DOCKER_CONTEXT", "KUBECONFIG",
	"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
}

// Only returns the variables with the given names, in either case.
func (e Env) Only(names ...string) Env {
	kept := Env{}
	for name, value := range e {
		if slices.Contains(names, strings.ToUpper(name)) {
			kept[name] = value
		}
	}
	return kept
}

// With returns a copy of e with each of the others laid over it in turn.
func (e Env) With(others ...Env) Env {
	merged := make(Env, len(e))
	maps.Copy(merged, e)
	for _, other := range others {
		maps.Copy(merged, other)
	}
	return merged
}

// SpellNames returns e with one spelling for each variable. Windows takes Path
// and PATH for the same, and which of them a process got would be chance.
func (s System) SpellNames(e Env) Env {
	if s != Windows {
		return e
	}
	spelled := make(Env, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		spelled[strings.ToUpper(name)] = e[name]
	}
	return spelled
}

// baseEnv is what every command gets of the owner's login environment, set up
// so that no pager, editor or password prompt waits for a person. NO_COLOR is
// left unset: it changes what tests see, and output loses its colours anyway.
func baseEnv(login Env) Env {
	defaults := Env{"LANG": "C.UTF-8", "TERM": "dumb", "PYTHONUNBUFFERED": "1"}
	unattended := Env{
		"PAGER": "cat", "GIT_PAGER": "cat", "EDITOR": "false", "VISUAL": "false", "GIT_EDITOR": "true",
		"GIT_TERMINAL_PROMPT": "0", "GCM_INTERACTIVE": "never", "SSH_ASKPASS_REQUIRE": "never",
	}
	return defaults.With(login.Only(slices.Concat(harmlessVariables, CertificateVariables, toolchainVariables())...), unattended)
}

// UnconfinedEnv is the environment of a command that runs outside the sandbox.
func UnconfinedEnv(login Env) Env {
	return baseEnv(login).With(login.Only(slices.Concat(sessionVariables, ProxyVariables)...))
}

// ConfinedEnv is the environment of a sandboxed command, whose home and
// temporary folder are the workspace's private ones.
func ConfinedEnv(system System, login Env, home, temp string) Env {
	// Dev servers print their address as 0.0.0.0. Codex would add private ranges, cutting off company mirrors.
	const ownLoopback = "localhost,127.0.0.1,::1,0.0.0.0"
	private := Env{"HOME": home, "TMPDIR": temp, "NO_PROXY": ownLoopback, "NPM_CONFIG_NOPROXY": ownLoopback, "BUNDLE_NO_PROXY": ownLoopback}
	// What `go install` and its like put in the private home goes last, so that it shadows nothing.
	private["PATH"] = system.JoinPath(system.SplitPath(login["PATH"], home+"/.local/bin", home+"/go/bin", home+"/.cargo/bin"))
	if system == MacOS { // zsh's here-documents and the shims in /usr/bin, git among them, ignore TMPDIR
		private = private.With(Env{"TMPPREFIX": temp + "/zsh", "xcrun_db": temp + "/xcrun_db"})
	}
	return baseEnv(login).With(private, Env{"no_proxy": ownLoopback, "npm_config_noproxy": ownLoopback})
}

// JavaBuildEnv tells Maven and Gradle of a sandbox's home and its proxy, if any,
// since Java reads neither from the environment. JAVA_TOOL_OPTIONS would reach
// every Java program, but makes each of them print a line.
func JavaBuildEnv(confined Env, proxy string) Env {
	home := confined["HOME"]
	if strings.Contains(home, " ") { // mvn splits its options at spaces, quoted or not
		home = confined["TMPDIR"]
	}
	options := "-Duser.home=" + home
	if address, err := url.Parse(proxy); err == nil && address.Port() != "" {
		options += fmt.Sprintf(" -Dhttp.proxyHost=%[1]s -Dhttp.proxyPort=%[2]s -Dhttps.proxyHost=%[1]s -Dhttps.proxyPort=%[2]s", address.Hostname(), address.Port())
		options += " -Daether.connector.http.useSystemProperties=true" // Maven 3.9 ignores them otherwise
	}
	return Env{"MAVEN_OPTS": options, "GRADLE_OPTS": options}
}

// SplitPath returns the absolute folders in PATH values, in order and once
// each. A relative one would let a project supply its own git.
func (s System) SplitPath(values ...string) []string {
	var folders []string
	for folder := range strings.SplitSeq(strings.Join(values, s.pathSeparator()), s.pathSeparator()) {
		if s == Windows {
			folder = strings.Trim(folder, `"`)
		}
		if s.IsAbs(folder) && !slices.Contains(folders, s.Clean(folder)) {
			folders = append(folders, s.Clean(folder))
		}
	}
	return folders
}

// JoinPath makes a PATH value.
func (s System) JoinPath(folders []string) string {
	return s.Native(strings.Join(folders, s.pathSeparator()))
}

func (s System) pathSeparator() string {
	if s == Windows {
		return ";"
	}
	return ":"
}
