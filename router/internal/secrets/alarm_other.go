//go:build !linux

package secrets

// Alarm covers nothing here, where a change is reported too late to rely on.
type Alarm struct{}

func (*Alarm) cover(string) bool { return false }

func (*Alarm) count() uint64 { return 0 }

// Close ends all cover.
func (*Alarm) Close() {}
