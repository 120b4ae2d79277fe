//go:build !linux

package secrets

// Alarm covers nothing here, where a change is reported too late to rely on.
type Alarm struct{}

// Close ends all cover.
func (*Alarm) Close() {}

type cover struct{}

func (*Alarm) cover(Tree) *cover { return &cover{} }

func (*cover) news() (files []string, changed, covered bool) { return nil, false, false }

func (*cover) watchFiles([]string) {}

func (*cover) release() {}
