package agent

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/gateway/sidecar"
	"example.com/crate/internal/crate/session"
	"example.com/crate/internal/document"
	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

// introduce says what the agent can reach: at the first start, and whenever that has changed.
func (a *Agent) introduce(r session.Run, gateway *sidecar.Gateway) {
	lines := a.reach(r, gateway)
	path, all := filepath.Join(a.home, "said-"+a.name()), strings.Join(lines, "\n")
	if said, _ := os.ReadFile(path); string(said) == all {
		lines = nil
	} else {
		_ = document.ReplaceFile(path, 0o600, []byte(all)) // at worst it is said again
	}
	if r.Recorder == nil {
		lines = append(lines, "no checkpoint could be taken, so this run cannot be rewound; the reason follows when it ends")
	}
	if a.client != nil && a.folder.LoggedIn() {
		lines = append(lines, "a login made inside is kept in "+paths.Shorten(a.folder.Dir, paths.Home())+", where the agent can read it")
	}
	if a.client != nil && a.folder.Extra {
		lines = append(lines, "another "+a.client.Title+" is running here, so this one keeps its sessions apart; the two share one timeline")
	}
	for _, line := range lines {
		a.options.Say(r.Redact(line))
	}
}

func (a *Agent) reach(r session.Run, gateway *sidecar.Gateway) []string {
	p, home := r.Plan, paths.Home()
	var writable []string
	for _, path := range r.Policy.Write {
		if !paths.Within(path, filepath.Dir(filepath.Dir(a.home))) {
			writable = append(writable, paths.Shorten(path, home))
		}
	}
	lines := []string{"the agent can change a temp folder, and nothing of yours"}
	if writable != nil {
		lines[0] = "the agent can change " + strings.Join(writable, ", ") + " and a temp folder, and nothing else of yours"
	}
	add := func(what string, items []string) {
		if len(items) > 0 {
			lines = append(lines, what+": "+strings.Join(slices.Compact(slices.Sorted(slices.Values(items))), ", "))
		}
	}
	var model, logins, registries []string
	for _, kind := range slices.Sorted(maps.Keys(gateway.Bound)) {
		if strings.HasPrefix(kind, keyPrefix) {
			model = append(model, gateway.Bound[kind]...)
			continue
		}
		for _, target := range gateway.Bound[kind] {
			logins = append(logins, kind+" at "+target)
		}
	}
	for _, origin := range a.registries {
		registries = append(registries, strings.TrimPrefix(origin, "https://"))
	}
	add("its model, whose key stays outside", model)
	add("logins that it can use and not read", logins)
	if p.Network.Mode == plan.Open {
		lines = append(lines, "its network is open")
	} else {
		add("registries", registries)
		add("other hosts", slices.DeleteFunc(slices.Clone(p.Network.Hosts), func(host string) bool { return slices.Contains(registries, host) }))
	}
	if p.Remembered != nil {
		add("remembered", p.Remembered.Grants)
	}
	return append(lines, "`crate allow host NAME` adds a host, also while it runs")
}
