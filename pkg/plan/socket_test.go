package plan_test

import (
	"strings"
	"testing"

	"example.com/crate/pkg/plan"
)

func TestSocketRisk(t *testing.T) {
	for path, want := range map[string]string{
		"/run/docker.sock":                  "container engine",
		"/run/user/1000/podman/podman.sock": "container engine",
		"/tmp/ssh-XXXXabc/agent.71":         "key agent",
		"/run/user/1000/gnupg/S.gpg-agent":  "key agent",
		"/run/user/1000/bus":                "desktop",
		"/tmp/tmux-1000/default":            "desktop",
		"/run/postgresql/.s.PGSQL.5432":     "",
		"/srv/business/redis.sock":          "",
	} {
		if got := plan.SocketRisk(path); !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%s gives %q", path, got)
		}
	}
}
