package tunnel

import "strings"

// cloudflared opens a quick tunnel, whose address changes at each start. With
// args such as "run NAME" it runs a named one, whose address is the hostname.
func cloudflared(options Options) child {
	return child{
		program: "cloudflared",
		install: "https://github.com/cloudflare/cloudflared/releases",
		args:    append([]string{"tunnel", "--no-autoupdate", "--url", options.LocalURL}, options.Settings.Args...),
		env:     options.Env,
		read: func(line string) news {
			said := readCloudflared(line)
			if said.connected && len(options.Settings.Args) > 0 && options.Settings.Hostname != "" {
				said.url = "https://" + options.Settings.Hostname
			}
			return said
		},
	}
}

func readCloudflared(line string) news {
	if _, trouble, failed := strings.Cut(line, " ERR "); failed {
		return news{trouble: trouble}
	}
	// The address stands alone in a box. Errors mention api.trycloudflare.com too.
	if cells := strings.Split(line, "|"); len(cells) == 3 {
		if url := strings.TrimSpace(cells[1]); strings.HasPrefix(url, "https://") && strings.HasSuffix(url, ".trycloudflare.com") {
			return news{url: url}
		}
	}
	return news{connected: strings.Contains(line, " INF Registered tunnel connection")}
}
