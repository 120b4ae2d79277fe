package policy

import (
	"regexp"
	"strings"
	"sync"
)

// windowsAlias matches a name that reaches something other than the file it
// spells: a stream, a name that Windows trims, a device or an 8.3 short name.
var windowsAlias = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i):|[. ]$|^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\.|$)|^[^.]{1,6}~[0-9]+(\.[^.]{1,3})?$`)
})

func plainWindowsNames(rel string) bool {
	for name := range strings.SplitSeq(rel, "/") {
		if windowsAlias().MatchString(name) {
			return false
		}
	}
	return true
}
