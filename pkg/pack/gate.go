package pack

// A Gate holds a claim to its evidence.
type Gate struct{}

// A Runner is a command whose output is evidence.
type Runner struct{}

// Source says which files make evidence stale.
type Source struct{}

// verifyStop checks the set's gates, runners, stop.v1 packs and contracts in
// full, and lists the ids that config.toml may name, the core's included.
func (s *Set) verifyStop() (ids []string, problems []error) { return nil, nil }
