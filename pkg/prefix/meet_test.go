package prefix

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"example.com/crate/internal/paths"
	"example.com/crate/pkg/plan"
)

var testPaths = []string{"/w", "/w/.env", "/w/out", "/opt", "/opt/a", "/opt/a/b", "/srv"}

func drawPlan(t *rapid.T) *plan.Plan {
	some := func(of ...string) []string { return rapid.SliceOf(rapid.SampledFrom(of)).Draw(t, "list") }
	var credentials []plan.Credential
	for _, kind := range some("git", "gh") {
		credentials = append(credentials, plan.Credential{Kind: kind})
	}
	return &plan.Plan{
		Credentials: credentials,
		Workspace:   "/w",
		Filesystem:  plan.Filesystem{Read: some(testPaths...), Write: some(testPaths...), Deny: some("/w/a*", "/w/b*"), WriteProtected: rapid.Bool().Draw(t, "protected")},
		Network: plan.Network{
			Mode:  rapid.SampledFrom([]plan.NetworkMode{plan.None, plan.Loopback, plan.Filtered, plan.Open}).Draw(t, "mode"),
			Hosts: some("a.test", "b.test"),
		},
		Environment: plan.Environment{KeepSecrets: rapid.Bool().Draw(t, "secrets"), Keep: some("A", "B")},
	}
}

// rights lists what a plan allows, of the things that the test's plans can name.
func rights(p *plan.Plan) (list []string) {
	allow := func(right string, ok bool) {
		if ok {
			list = append(list, right)
		}
	}
	files, mode := p.Filesystem, p.Network.Mode
	for _, path := range testPaths {
		allow("read "+path, paths.WithinAny(path, slices.Concat(files.Read, files.Write)))
		allow("write "+path, paths.WithinAny(path, files.Write))
	}
	allow("the secret", slices.Contains(slices.Concat(files.Read, files.Write), "/w/.env"))
	allow("protected files", files.WriteProtected)
	allow("/w/a*", !slices.Contains(files.Deny, "/w/a*"))
	allow("loopback", mode != plan.None)
	for _, host := range []string{"a.test", "b.test", "c.test"} {
		allow(host, mode == plan.Open || mode == plan.Filtered && slices.Contains(p.Network.Hosts, host))
	}
	for _, kind := range []string{"git", "gh"} {
		allow(kind, slices.Contains(p.Credentials, plan.Credential{Kind: kind}) && (mode == plan.Filtered || mode == plan.Open))
	}
	allow("A", p.Environment.KeepSecrets || slices.Contains(p.Environment.Keep, "A"))
	return list
}

func TestMeetAllowsNothingThatEitherRefuses(t *testing.T) {
	must(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawPlan(t), drawPlan(t)
		if got := rights(meet(a, b)); !slices.Equal(got, both(got, both(rights(a), rights(b)))) {
			t.Fatalf("%v\nand %v\ngive %v", rights(a), rights(b), got)
		}
		if got := rights(meet(a, a)); !slices.Equal(got, rights(a)) {
			t.Fatalf("%v with itself gives %v", rights(a), got)
		}
	})
}
