package service

import (
	"encoding/xml"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// Only the main process gets SIGTERM, so that it can end its jobs in good order.
const unitTemplate = `[Unit]
Description=CodeHands

[Service]
ExecStart=%s start
Environment=%s
Environment=%s
KillMode=mixed
Restart=on-failure
RestartSec=5

[Install]
WantedBy=default.target
`

func systemdUnit(owner Owner) Service {
	const unit = "codehands.service"
	quote := func(text string) string { return strconv.Quote(strings.ReplaceAll(text, "%", "%%")) }
	systemctl := func(args ...string) []string { return append([]string{"systemctl", "--user"}, args...) }
	return Service{
		File:       filepath.Join(owner.Settings, "systemd", "user", unit),
		Note:       "`journalctl --user -u codehands` shows its output. To keep it running after you log out, run `loginctl enable-linger`.",
		definition: fmt.Appendf(nil, unitTemplate, quote(owner.Binary), quote("PATH="+owner.Path), quote("CODEHANDS_HOME="+string(owner.State))),
		start:      [][]string{systemctl("daemon-reload"), systemctl("enable", "--now", unit)},
		stop:       [][]string{systemctl("stop", unit)},
		forget:     [][]string{systemctl("disable", unit)},
	}
}

// It is restarted only after a failure, so that `codehands stop` holds.
const agentTemplate = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
	<key>Label</key><string>codehands</string>
	<key>ProgramArguments</key><array><string>%s</string><string>start</string></array>
	<key>EnvironmentVariables</key>
	<dict>
		<key>PATH</key><string>%s</string>
		<key>CODEHANDS_HOME</key><string>%s</string>
	</dict>
	<key>RunAtLoad</key><true/>
	<key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
	<key>ProcessType</key><string>Interactive</string>
	<key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>
`

func launchAgent(owner Owner) Service {
	file, log := filepath.Join(owner.Home, "Library", "LaunchAgents", "codehands.plist"), owner.State.Path("service.log")
	domain := "gui/" + owner.UserID
	return Service{
		File:       file,
		Note:       "Its errors go to " + log + ".",
		definition: fillXML(agentTemplate, owner.Binary, owner.Path, string(owner.State), log),
		start:      [][]string{{"launchctl", "bootstrap", domain, file}},
		stop:       [][]string{{"launchctl", "bootout", domain + "/codehands"}},
	}
}

// By default a task is ended after three days, and does not run on battery.
const taskTemplate = `<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
	<Triggers><LogonTrigger><UserId>%[1]s</UserId></LogonTrigger></Triggers>
	<Principals><Principal><UserId>%[1]s</UserId><LogonType>InteractiveToken</LogonType></Principal></Principals>
	<Settings>
		<DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
		<StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
		<ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
		<Priority>4</Priority>
	</Settings>
	<Actions><Exec><Command>"%[2]s"</Command><Arguments>start</Arguments></Exec></Actions>
</Task>
`

func logonTask(owner Owner) (Service, error) {
	file := owner.State.Path("logon-task.xml")
	schtasks := func(args ...string) []string {
		return append(append([]string{"schtasks"}, args...), "/TN", "CodeHands")
	}
	definition, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes(fillXML(taskTemplate, owner.UserID, owner.Binary))
	return Service{
		File:       file,
		Note:       "It runs in a console window of its own, with your account's variables: set CODEHANDS_HOME there if you use it.",
		definition: definition,
		start:      [][]string{schtasks("/Create", "/F", "/XML", file), schtasks("/Run")},
		stop:       [][]string{schtasks("/End")},
		forget:     [][]string{schtasks("/Delete", "/F")},
	}, err
}

func fillXML(template string, texts ...string) []byte {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		var safe strings.Builder
		_ = xml.EscapeText(&safe, []byte(text))
		escaped[i] = safe.String()
	}
	return fmt.Appendf(nil, template, escaped...)
}
