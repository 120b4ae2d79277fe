package gate

type commands struct{}

func (g *Gate) openCommands() error { return nil }

func (g *Gate) closeCommands() {}

// Busy reports whether a job is running.
func (g *Gate) Busy() bool { return false }
