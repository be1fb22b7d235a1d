package pack

import (
	"os"
	"testing"

	"example.com/crate/internal/compiled"
)

// TestCoreIsCurrent also generates core.go, under -update.
func TestCoreIsCurrent(t *testing.T) {
	if problems := parseCore(t).verify(); problems != nil {
		t.Fatal(problems)
	}
	p := parseCore(t) // again, because verify leaves the patterns compiled
	for _, trigger := range p.Triggers {
		trigger.Examples = nil
	}
	compiled.Check(t, "core.go", "core/triggers.toml", "core", p)
}

func parseCore(t *testing.T) *Pack {
	data, err := os.ReadFile("core/triggers.toml")
	if err != nil {
		t.Fatal(err)
	}
	p, err := Parse("core/triggers.toml", data)
	if err != nil {
		t.Fatal(err)
	}
	return p
}
