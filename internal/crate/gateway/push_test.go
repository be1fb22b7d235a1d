package gateway

import (
	"strings"
	"testing"

	"example.com/crate/internal/crate/credential"
	"example.com/crate/internal/crate/gateway/policy"
	"example.com/crate/pkg/plan"
	"example.com/crate/pkg/record"
)

// Git's server deletes a ref whatever it holds, if the old id names no object.
func TestLeaveToDeleteSparesTheDefaultBranch(t *testing.T) {
	g := &Gateway{config: Config{Plan: &plan.Plan{}, Root: t.TempDir()}, running: t.Context()}
	kind := &credential.Kind{Name: "git", Allow: []credential.Ability{credential.Delete}}
	none := strings.Repeat("0", 40)
	for _, old := range []string{none, strings.Repeat("1", 40)} {
		for name, want := range map[string]int{"refs/heads/trunk": 1, "refs/heads/topic": 0} {
			push := &policy.Push{Refs: []record.RefUpdate{{Name: name, Old: old, New: none}}}
			if reasons := g.judgePush(kind, push, func() (string, error) { return "refs/heads/trunk", nil }); len(reasons) != want {
				t.Errorf("deleting %s at %s: %q", name, old, reasons)
			}
		}
	}
}
