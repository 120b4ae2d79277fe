package tunnel

import (
	"encoding/json"
	"slices"
	"strings"
)

func ngrok(options Options) child {
	// The inspector would show every token and the passphrase to any local program.
	args := []string{"http", options.LocalURL, "--log=stdout", "--log-format=json", "--inspect=false"}
	if options.Settings.Hostname != "" {
		args = append(args, "--url=https://"+options.Settings.Hostname)
	}
	return child{
		program: "ngrok",
		install: "https://ngrok.com/download",
		args:    append(args, options.Settings.Args...),
		env:     slices.DeleteFunc(slices.Clone(options.Env), namesProxy), // the free plan refuses to start with one
		read:    readNgrok,
	}
}

func namesProxy(variable string) bool {
	name, _, _ := strings.Cut(strings.ToLower(variable), "=")
	return name == "http_proxy" || name == "https_proxy" || name == "all_proxy"
}

func readNgrok(line string) news {
	var entry struct{ Lvl, Msg, URL, Err string }
	switch {
	case strings.Contains(line, "ERR_NGROK_4018"):
		return news{trouble: "ngrok needs an account; run `ngrok config add-authtoken TOKEN` with the token from https://dashboard.ngrok.com"}
	case json.Unmarshal([]byte(line), &entry) != nil:
		return news{}
	case entry.Msg == "started tunnel" && strings.HasPrefix(entry.URL, "https://"):
		return news{url: entry.URL, connected: true}
	case entry.Lvl == "eror" || entry.Lvl == "crit":
		return news{trouble: entry.Msg + ": " + entry.Err}
	}
	return news{}
}
