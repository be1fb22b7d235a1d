package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.com/crate/e2e/internal/harness"
)

// TestImports holds the tools to docs/architecture.md.
func TestImports(t *testing.T) {
	const pkg, internal = "example.com/crate/pkg/", "example.com/crate/internal/"
	for tools, banned := range map[string][]string{
		// Linking either slows every start.
		"./crate-agent ./crate-diff ./crate-exec ./crate-plan ./crate-report ./crate-scrub ./quellis-... ./pkg/...": {"net/http", "crypto/tls"},

		// The sandbox works without the guard. What serves a whole agent needs both.
		"./crate-allow ./crate-diff ./crate-exec ./crate-plan ./crate-proxy ./crate-scrub": {pkg + "hook", pkg + "pack", internal + "quellis/transcript", internal + "quellis/memory"},
		"./quellis-...": {pkg + "run", internal + "crate/sandbox"},
	} {
		list := exec.Command("go", append([]string{"list", "-deps"}, strings.Fields(tools)...)...)
		list.Dir = harness.Root(t)
		out, err := list.Output()
		if err != nil || len(out) == 0 {
			t.Fatalf("%s: no packages: %v", list, err)
		}
		for name := range strings.FieldsSeq(string(out)) {
			if slices.Contains(banned, name) {
				t.Errorf("%s imports %s", tools, name)
			}
		}
	}
}
