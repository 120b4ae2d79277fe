package machine

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync"

	"codehands/policy"
)

// packageTool is a question for one of the owner's package tools, and how its
// answer carries over into sandboxes.
type packageTool struct {
	argv  []string
	adopt func(login *Login, answer string)
}

var packageTools = []packageTool{
	{[]string{"npm", "config", "list", "--json"}, adoptNPM},
	{[]string{"go", "env", "-json", "GOROOT", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GONOPROXY", "GOPRIVATE", "GOTOOLCHAIN", "GOFLAGS"}, adoptGo},
	{[]string{"pip3", "config", "list"}, adoptPip},
	{[]string{"yarn", "config", "get", "registry"}, func(login *Login, answer string) { login.Registries.Add(answer) }},
}

// fixedRegistries belong to tools that cannot be asked. They are allowed where the tool is installed.
var fixedRegistries = map[string]string{
	"uv": pythonIndex, "cargo": "https://index.crates.io", "gem": "https://rubygems.org", "mvn": "https://repo.maven.apache.org",
}

const pythonIndex = "https://pypi.org"

// askTools asks from the cache folder, so that no project's file can add a host.
func (s *survey) askTools(ctx context.Context, login *Login) {
	answers := make([]*string, len(packageTools))
	var asking sync.WaitGroup
	for i, tool := range packageTools {
		asking.Go(func() {
			if answer, installed := s.ask(ctx, login, s.Cache, tool.argv...); installed {
				answers[i] = &answer
			}
		})
	}
	asking.Wait()
	for i, tool := range packageTools {
		if answers[i] != nil {
			tool.adopt(login, *answers[i])
		}
	}
	for program, address := range fixedRegistries {
		if s.lookPath(ctx, login, program) != "" {
			login.Registries.Add(address)
		}
	}
	for name, value := range login.Env.Only("UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL") {
		login.carry(name, value)
	}
}

// carry hands a variable that lists registries to commands, and allows them.
func (l *Login) carry(name, addresses string) {
	l.toolEnv[name] = policy.WithoutCredentials(addresses)
	for _, address := range policy.SplitAddresses(addresses) {
		l.Registries.Add(address)
	}
}

func adoptNPM(login *Login, answer string) {
	var settings map[string]json.RawMessage
	_ = json.Unmarshal([]byte(answer), &settings) // a broken npm has no registry
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		var value string
		_ = json.Unmarshal(settings[key], &value) // only strings matter
		if key == "registry" || strings.HasSuffix(key, ":registry") {
			login.Registries.Add(value)
			login.npmrc += key + "=" + policy.WithoutCredentials(value) + "\n"
		}
	}
}

func adoptGo(login *Login, answer string) {
	var settings policy.Env
	_ = json.Unmarshal([]byte(answer), &settings) // a broken go has no proxy
	for name, value := range settings {
		switch fields := strings.Fields(value); {
		case len(fields) == 0:
		case name == "GOROOT":
			login.goRoot = value
		case name == "GOPROXY":
			login.carry(name, value)
		case name == "GOSUMDB" && value != "off":
			host, _, _ := strings.Cut(fields[0], "+") // "name+key url"
			login.Registries.Add("https://" + host)
			login.carry(name, value)
		default:
			login.toolEnv[name] = value
		}
	}
}

func adoptPip(login *Login, answer string) {
	variables := map[string]string{"index-url": "PIP_INDEX_URL", "extra-index-url": "PIP_EXTRA_INDEX_URL"}
	for line := range strings.Lines(answer) { // global.index-url='https://…'
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if name := variables[key[strings.LastIndex(key, ".")+1:]]; name != "" {
			login.carry(name, strings.ReplaceAll(strings.Trim(value, `'"`), `\n`, " "))
		}
	}
	if login.toolEnv["PIP_INDEX_URL"] == "" {
		login.Registries.Add(pythonIndex)
	}
}
