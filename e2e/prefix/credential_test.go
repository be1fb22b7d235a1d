package prefix

import (
	"strings"
	"testing"
)

func TestARuleGivesACredential(t *testing.T) {
	each(t, func(t *testing.T, c *client) {
		c.Setenv("API_KEY", canary)
		c.rules("[[rule]]\nprofile = \"build\"\ncommands = [\"printenv\"]\ncredentials = [\"API_KEY@api.example.test\", \"npm\"]\n")
		if r := c.bash("printenv API_KEY").OK(); len(r.Stdout) != len(canary)+1 || strings.Contains(r.Stdout, canary) {
			t.Errorf("want a stand-in: %v", r)
		}
		c.bash("printenv API_KEY && make").Exits(1)

		c.rules("[[rule]]\nprofile = \"build\"\ncommands = [\"git\"]\ncredentials = [\"gti\"]\n")
		c.refused(c.bash("true"), "agent.toml", "unknown credential")
	})
}
