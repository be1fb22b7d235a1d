//go:build linux

package credentials

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// TestTheAdviceWorks fails for want of a login, and then does what the report says.
func TestTheAdviceWorks(t *testing.T) {
	harness.NeedProgram(t, "git", "gh", "ssh", "ssh-keygen", sshd)
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	f := newForge(t)
	f.create("team/app")
	ssh := f.serveSSH(t)
	advice := regexp.MustCompile("`(crate allow [^`]+)`")
	for name, c := range map[string]struct{ before, script, kind string }{
		"https":   {script: "git fetch", kind: "git"},
		"ssh":     {before: `git config --global core.sshCommand "$1" && git remote set-url origin git@work:team/app.git`, script: "git fetch", kind: "git"},
		"signing": {before: sshSigning, script: `cd "$(mktemp -d)" && git init -q && git commit --allow-empty -m x`, kind: "git"},
		"gh": {
			before: `mkdir -p ~/.config/gh && printf 'git.example.test:\n  user: me\n  oauth_token: %s\n' "$2" >~/.config/gh/hosts.yml &&
				echo 'version: "1"' >~/.config/gh/config.yml`,
			script: "gh api --hostname git.example.test repos/team/app", kind: "gh",
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := f.member(t, site+"app.git")
			a.Sh(c.before, ssh, canary).OK()
			r := confined(a, "", c.script)
			found := advice.FindStringSubmatch(r.Stderr)
			if r.Code == 0 || found == nil || found[1] != "crate allow credential "+c.kind {
				t.Fatal(r)
			}
			a.Sh(found[1]).OK()
			if r = confined(a, "", c.script).OK(); strings.Count(r.Stderr, "crate-exec:") != 1 {
				t.Error(r)
			}
		})
	}

	t.Run("a remembered credential with no login", func(t *testing.T) {
		a := f.member(t, site+"app.git")
		a.Sh("rm ~/.git-credentials && crate allow credential git").OK()
		if r := confined(a, "", "true").OK(); strings.Count(r.Stderr, "crate-exec:") != 1 {
			t.Error(r)
		}
		confined(a, "", "git fetch").Exits(128).Says("--credential git says why")
	})
}

// TestTheAdviceLeadsToARegistry runs each tool without its login, and then as the report says.
func TestTheAdviceLeadsToARegistry(t *testing.T) {
	harness.NeedRegistry(t)
	harness.NeedProgram(t, "python3")
	if !harness.OwnNetwork(t, hosts) {
		return
	}
	c, site := newCompany(t), harness.New(t)
	site.Sh(publish).OK()
	c.serve(t, ":443", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if loggedIn(w, r, canary) {
			http.FileServer(http.Dir(site.Project)).ServeHTTP(w, r)
		}
	}))
	for _, tool := range registries {
		if tool.kind == "maven" {
			continue // Java trusts the test's certificate only under a credential
		}
		t.Run(tool.name, func(t *testing.T) {
			harness.NeedProgram(t, tool.program)
			a := c.employee(t)
			for name, content := range tool.files {
				a.Write(name, content)
			}
			a.Env = append(a.Env, tool.env...)
			a.Setenv("npm_config_cafile", a.Path("~/company.pem")) // a cafile in the system's npmrc would outrank NODE_EXTRA_CA_CERTS
			a.Setenv("PIP_CERT", a.Path("~/company.pem"))
			// The host is allowed, so only the login is missing.
			a.Run("crate", "allow", "host", registry, harness.PrivateAddress).OK()
			confined(a, "--replica", tool.script).Says("`crate allow credential " + tool.kind + "`")
			a.Run("crate", "allow", "credential", tool.kind).OK()
			confined(a, "", tool.script).OK().Says("fetched")
		})
	}
}
