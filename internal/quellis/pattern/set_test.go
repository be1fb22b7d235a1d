package pattern

import (
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// agrees checks that the literals never hide a match.
func agrees(t interface{ Fatalf(string, ...any) }, source, text string) {
	re, err := regexp.Compile(source)
	if err != nil {
		return
	}
	if p := (Pattern{Source: source}); p.Match(text) != re.MatchString(text) {
		t.Fatalf("%q is wrong about %q", source, text)
	}
	want := slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
		return line != "" && len(line) <= maxLine && re.MatchString(strings.TrimRight(line, " \r"))
	})
	var prepared Text
	prepared.Reset(text)
	if line, _ := New(source).Find(&prepared, 0); (line != "") != want {
		t.Fatalf("%q in %q: found %q, want a match: %v", source, text, line, want)
	}
}

func TestAgreesWithRegexp(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	joined := func(t *rapid.T, label string, parts ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 6).Draw(t, label), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 20 {
			agrees(t, joined(t, "pattern", "ok", "(ok|no)", "(a|)", `\d+`, "^", "$", "|", "s?", "(?i:OK)", " ", "(no)+", "é"),
				joined(t, "text", "ok", "no", "a", "1", "s", " ", "\n", "é"))
		}
	})
}

func TestFindFrom(t *testing.T) {
	var text Text
	text.Reset("1 failed\nlog\n2 failed\n")
	set := New(`(`, `\d failed`)
	first, end := set.Find(&text, 0)
	if second, _ := set.Find(&text, end); first != "1 failed" || second != "2 failed" {
		t.Errorf("found %q, then %q", first, second)
	}
}
