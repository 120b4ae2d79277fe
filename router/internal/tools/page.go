package tools

import (
	"strings"

	"codehands/router/internal/toolkit"
	"codehands/router/internal/window"
)

// textPage returns what fits of an already masked text from offset on, and where the rest starts.
func textPage(text string, offset int, claim window.Claim) (page string, next int, err error) {
	source, err := window.Open(strings.NewReader(text), int64(len(text)), "")
	if err != nil {
		return "", 0, err
	}
	cut, err := source.FileBytes(int64(offset), toolkit.Window, window.View{MaxChars: toolkit.Window, Claim: claim})
	return cut.Content, int(cut.NextOffset), err
}
