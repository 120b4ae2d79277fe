package gate

type gateReach struct{}

func (g *Gate) openReach() error { return nil }

func (g *Gate) closeReach() {}
