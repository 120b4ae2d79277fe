//go:build !linux

package history

// watcher knows nothing here: only inotify promises that an event is queued by
// the time the change that caused it returns.
type watcher struct{}

func newWatcher(string) *watcher                              { return nil }
func (*watcher) add(string, handle)                           {}
func (*watcher) addLinked(string)                             {}
func (*watcher) changed() ([]string, bool)                    { return nil, false }
func (*watcher) touchedIn(string, func(map[string]bool)) bool { return false }
func (*watcher) close() error                                 { return nil }
func (*watcher) revision() (uint64, bool)                     { return 0, false }
