package planner

import (
	"fmt"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/remote"
	"example.com/crate/pkg/plan"
)

// grantCredentials names the logins that the command may use. Their hosts are
// found with them, when the run starts.
func (b *builder) grantCredentials(required, optional, remotes []string) error {
	p := b.plan
	if len(required)+len(optional) == 0 {
		return nil
	}
	kinds, err := credential.Load(p.Workspace)
	if err != nil {
		return err
	}
	for i, word := range slices.Concat(required, optional) {
		kind, err := kinds.Get(strings.TrimSpace(word))
		if err != nil && i < len(required) {
			return err
		} else if err != nil {
			b.warn("%v", err)
			continue
		}
		if slices.ContainsFunc(p.Credentials, func(c plan.Credential) bool { return c.Kind == kind.Name }) {
			continue
		}
		p.Credentials = append(p.Credentials, plan.Credential{Kind: kind.Name, Optional: i >= len(required)})
		b.hasRegistry = b.hasRegistry || kind.Finder != "git" && kind.Finder != "gh"
		if kind.Variable != "" { // so that the records hide its value, whatever its name
			p.Environment.Remove = append(p.Environment.Remove, kind.Variable)
		}
		if p.Network.Mode != plan.Open {
			p.Network.Mode = plan.Filtered
		}
	}
	for _, raw := range remotes {
		u, err := remote.Parse(raw)
		if err != nil {
			return fmt.Errorf("an agreed remote: %w", err)
		}
		p.Remotes = append(p.Remotes, u.String())
	}
	return nil
}
