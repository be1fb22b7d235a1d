package login

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"example.com/crate/internal/crate/credential"
)

const github = "github.com"

// gh binds gh's token for each GitHub host that the project's remotes are on.
func (f *finder) gh(kind *credential.Kind) error {
	p, err := f.project()
	if err != nil {
		return err
	}
	repositories := map[string][]string{}
	for _, u := range p.remotes {
		if strings.Count(u.Repository(), "/") == 1 {
			host := strings.Replace(hostName(f.Tools, u), "ssh."+github, github, 1)
			repositories[host] = append(repositories[host], u.Repository())
		}
	}
	chosen := strings.ToLower(f.getenv("GH_HOST"))
	hosts := slices.Sorted(maps.Keys(repositories))
	if usual := cmp.Or(chosen, github); repositories[usual] == nil {
		hosts = append(hosts, usual)
	}

	var problems []error
	for _, host := range hosts {
		l, err := f.ghLogin(kind, host, host == chosen, repositories[host])
		if err != nil {
			problems = append(problems, err)
			continue
		}
		f.Files["gh/hosts.yml"] += fmt.Sprintf("%q:\n  oauth_token: %s\n  user: x-access-token\n", host, l.StandIn)
		if host == github {
			f.Env["GH_TOKEN"] = l.StandIn
		}
	}
	if len(problems) == len(hosts) { // with one host bound, the others are simply not GitHub's
		return problems[0]
	}
	for _, err := range p.unagreed {
		f.warn("%v", err)
	}
	f.Files["gh/config.yml"] = "version: \"1\"\n"
	f.Env["GH_CONFIG_DIR"], f.Env["GH_NO_UPDATE_NOTIFIER"], f.Env["GH_TELEMETRY"] = filepath.Join(f.Dir, "gh"), "1", "0"
	return nil
}

func (f *finder) ghLogin(kind *credential.Kind, host string, chosen bool, repositories []string) (*Login, error) {
	api, base := host, "/api/v3"
	if host == github || strings.HasSuffix(host, ".ghe.com") {
		api, base = "api."+host, ""
	}
	bound, err := credential.ParseHost("https://" + api)
	if err != nil {
		return nil, err
	}
	// gh offers these to any host that it is asked about, a remote on another forge included.
	var without []string
	if !chosen {
		without = []string{"GH_ENTERPRISE_TOKEN=", "GITHUB_ENTERPRISE_TOKEN="}
	}
	l := &Login{Kind: kind, Host: bound, Base: base, Repositories: repositories}
	l.fetch = func() (Secret, error) { return f.Tools.secret(without, "gh", "auth", "token", "--hostname", host) }
	secret, err := l.fetch()
	if err != nil {
		return nil, fmt.Errorf("no login for %s (%w); run gh auth login outside the sandbox", host, err)
	}
	return l, f.bind(l, secret)
}
