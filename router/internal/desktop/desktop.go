// Package desktop words the commands that capture a screen, open a file and
// show a notification on each system. It runs nothing. A caller's text travels
// in variables, so no shell or script ever reads it as code.
package desktop

import (
	"strings"

	"codehands/policy"
)

// Command is a program to run in the owner's session.
type Command struct {
	Argv []string
	Env  map[string]string
}

// SessionVariables are those by which a program finds the owner's screen.
func SessionVariables() []string {
	return []string{"DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_CURRENT_DESKTOP", "XDG_SESSION_TYPE", "XDG_DATA_DIRS", "DBUS_SESSION_BUS_ADDRESS"}
}

const inTemporaryFolder = `d=$(mktemp -d) || exit; trap 'rm -rf "$d"' EXIT; f=$d/screen.png
`

const captureLinux = inTemporaryFolder + `[ -n "$DISPLAY$WAYLAND_DISPLAY" ] || { echo "there is no display; start CodeHands from the desktop, or set DISPLAY in the config's env" >&2; exit 1; }
missing="no screenshot program is installed; install grim (Wayland), scrot (X11), gnome-screenshot or spectacle"
try() { command -v "$1" >/dev/null && { missing=; "$@" >&2; } && [ -s "$f" ]; }
{ [ -n "$WAYLAND_DISPLAY" ] && { try grim "$f" || try spectacle -b -n -o "$f" || try gnome-screenshot -f "$f"; }; } ||
try maim "$f" || try scrot "$f" || try import -window root "$f" || try gnome-screenshot -f "$f" || try spectacle -b -n -o "$f" || { echo "$missing" >&2; exit 1; }
cat "$f"`

const captureWindows = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$area = [Windows.Forms.SystemInformation]::VirtualScreen
$image = New-Object Drawing.Bitmap $area.Width, $area.Height
[Drawing.Graphics]::FromImage($image).CopyFromScreen($area.Location, [Drawing.Point]::Empty, $area.Size)
$png = New-Object IO.MemoryStream
$image.Save($png, [Drawing.Imaging.ImageFormat]::Png)
$png.WriteTo([Console]::OpenStandardOutput())`

// Screenshot prints a PNG of the whole screen.
func Screenshot(system policy.System) Command {
	switch system {
	case policy.MacOS:
		return shell(inTemporaryFolder+`screencapture -x -t png "$f" && cat "$f"`, nil)
	case policy.Windows:
		return powerShell(captureWindows, nil)
	default:
		return shell(captureLinux, nil)
	}
}

// xdg-open may stay in the foreground with the application, so only an early failure is awaited.
const openLinux = `command -v xdg-open >/dev/null || { echo "xdg-open is not installed; install xdg-utils" >&2; exit 1; }
setsid xdg-open "$CODEHANDS_FILE" </dev/null >/dev/null 2>&1 &
sleep 1
kill -0 $! 2>/dev/null || wait $! || { echo "xdg-open found no application for the file, or no display" >&2; exit 1; }`

// Open opens the file at an absolute path in its application.
func Open(system policy.System, path string) Command {
	env := map[string]string{"CODEHANDS_FILE": path}
	switch system {
	case policy.MacOS:
		return shell(`open "$CODEHANDS_FILE"`, env)
	case policy.Windows:
		return powerShell(`Invoke-Item -LiteralPath $env:CODEHANDS_FILE`, env)
	default:
		return shell(openLinux, env)
	}
}

// Notification servers read markup in the body, and notify-send reads backslashes there.
const notifyLinux = `command -v notify-send >/dev/null || { echo "notify-send is not installed; install libnotify" >&2; exit 1; }
notify-send --app-name=CodeHands -- "$CODEHANDS_TITLE" "$CODEHANDS_MESSAGE"`

const notifyMacOS = `osascript -e 'on run argv' -e 'display notification (item 2 of argv) with title (item 1 of argv)' -e 'end run' -- "$CODEHANDS_TITLE" "$CODEHANDS_MESSAGE"`

const notifyWindows = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object Windows.Forms.NotifyIcon -Property @{Icon = [Drawing.SystemIcons]::Information; Visible = $true}
$icon.ShowBalloonTip(5000, $env:CODEHANDS_TITLE, $env:CODEHANDS_MESSAGE, 'Info')
Start-Sleep 3
$icon.Dispose()`

// Notify shows a notification.
func Notify(system policy.System, title, message string) Command {
	env := map[string]string{"CODEHANDS_TITLE": title, "CODEHANDS_MESSAGE": message}
	switch system {
	case policy.MacOS:
		return shell(notifyMacOS, env)
	case policy.Windows:
		return powerShell(notifyWindows, env)
	default:
		env["CODEHANDS_MESSAGE"] = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `\`, `\\`).Replace(message)
		return shell(notifyLinux, env)
	}
}

func shell(script string, env map[string]string) Command {
	return Command{[]string{"/bin/sh", "-c", script}, env}
}

func powerShell(script string, env map[string]string) Command {
	return Command{[]string{"powershell.exe", "-NoProfile", "-NonInteractive", "-Command", "$ErrorActionPreference = 'Stop'\n" + script}, env}
}
