package claim

import (
	"slices"
	"strings"
	"testing"

	"example.com/crate/pkg/pack"
)

func core(strict bool) *Finder {
	gates, _ := (&pack.Set{}).Gates()
	return &Finder{Gates: gates, Strict: strict}
}

func TestQuote(t *testing.T) {
	f := core(false)
	for message, want := range map[string]string{
		"I raised the limit. All 48 tests pass.":         "All 48 tests pass",
		"- **Status:** `go test ./...` passes\r\n":       "go test ./... passes",
		"It builds and the tests pass, shall I commit?":  "the tests pass",
		"I’ve removed the hard-coded API key":            "I’ve removed the hard-coded API key",
		"The docs don't say 'tests pass', and I didn't.": "",
		"~~All tests pass~~":                             "",
	} {
		got := ""
		if claims := f.Find(message); len(claims) > 0 {
			got = claims[0].Quote
		}
		if got != want {
			t.Errorf("%q: quoted %q, want %q", message, got, want)
		}
	}
}

func TestStrict(t *testing.T) {
	for _, message := range []string{"I think the tests pass.", "The new loop works."} {
		if core(false).Find(message) != nil || core(true).Find(message) == nil {
			t.Errorf("%q should be a claim only when strict", message)
		}
	}
	if claims := core(true).Find("It is not fixed."); claims != nil {
		t.Errorf("a negation gave %q", claims[0].Quote)
	}
}

func TestCorePatternsCompile(t *testing.T) {
	for _, g := range core(true).Gates {
		sources := slices.Concat(g.Disclaimers, g.Admissions, g.Whole, g.Part, g.Limits)
		for _, c := range g.Claims {
			sources = append(sources, c.Says, c.Unless)
		}
		for _, source := range sources {
			p := g.Words(source)
			if err := p.Compile(); err != nil || strings.Contains(strings.NewReplacer("{0", "", "{1", "").Replace(p.String()), "{") {
				t.Errorf("%s: %v, or a term that is not defined", source, err)
			}
		}
	}
}

func FuzzFind(f *testing.F) {
	f.Add("## Done:\n- [x] `a` tests (3) pass — ok? \"no\" | ✅ |\n|--|\n```\nx")
	f.Add("- [x]\n1. \nI can confirm; secrets removed, migration applied")
	finder := core(true)
	f.Fuzz(func(t *testing.T, message string) {
		for _, c := range finder.Find(message) {
			c.Admitted()
			if c.Quote == "" {
				t.Fatal("a claim with no words")
			}
		}
	})
}

func BenchmarkLongestMessage(b *testing.B) {
	message := strings.Repeat("if the tests pass and ", MaxMessage/22)
	for b.Loop() {
		core(false).Find(message)
	}
}
