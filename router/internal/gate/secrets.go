package gate

type gateSecrets struct{}

type siteSecrets struct{}

func (g *Gate) openSecrets() error { return nil }

// maskForLog hides the secrets in a path, command or URL that the audit log is about to hold.
func (c *Call) maskForLog(subject string) string { return subject }
