package term

import (
	"os"

	"golang.org/x/sys/windows"
)

// enableColour asks the console to interpret escape sequences, which it may not by default.
func enableColour(console *os.File) bool {
	var mode uint32
	handle := windows.Handle(console.Fd())
	return windows.GetConsoleMode(handle, &mode) == nil &&
		windows.SetConsoleMode(handle, mode|windows.ENABLE_VIRTUAL_TERMINAL_PROCESSING) == nil
}
