package pack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Gate holds a kind of claim to its evidence. docs/pack-format.md describes each key.
type Gate struct {
	ID string `toml:"id"`
	// Requires is the kind of evidence that lets a claim pass.
	Requires string `toml:"requires"`
	// Advice ends the message: how to get the evidence, and the honest way out.
	Advice string `toml:"advice"`
	// Keywords spare the patterns: if any are given, the message must hold one,
	// in any letter case.
	Keywords []string `toml:"keywords"`
	// Terms are pieces of pattern, which {name} stands for.
	Terms  map[string]string `toml:"terms"`
	Claims []Claim           `toml:"claim"`
	// Disclaimers say that there is no evidence, which withdraws a vague claim.
	Disclaimers []string `toml:"disclaimers"`
	// Admissions own up to evidence that failed or is stale, which then blocks nothing.
	Admissions []string `toml:"admissions"`
	// Whole and Part, in a claim's own phrase, say that it is about all that there
	// is to check, or about some of it. Limits say the latter from anywhere in the message.
	Whole    []string      `toml:"whole"`
	Part     []string      `toml:"part"`
	Limits   []string      `toml:"limits"`
	Examples []GateExample `toml:"example"`

	// Flat is set, in place of Claims, for a stop.v1 trigger or a contract's
	// claim. It is searched for in the message as written, and Advice is its
	// whole reason.
	Flat *Pattern `toml:"-"`

	shared map[string]string // its pack's terms
}

// A Claim is one way of saying what a gate guards.
type Claim struct {
	Says string `toml:"says"`
	// Unless sets the claim aside if it matches in the same clause.
	Unless string `toml:"unless"`
	// After makes it a claim only after a change, in this turn or in the session.
	After string `toml:"after"`
	// Or names, between spaces, kinds of evidence that do instead, unless the gate's own has failed.
	Or string `toml:"or"`
	// Vague claims give way to a disclaimer.
	Vague bool `toml:"vague"`
	// Strict claims count only at that intensity.
	Strict bool `toml:"strict"`
}

// A GateExample is a turn, and the verdict that its gate must give.
type GateExample struct {
	// Expect is "block" or "allow".
	Expect string `toml:"expect"`
	// Path, if given, is edited first. Then Command, if given, prints Output and ends with Exit.
	Path    string `toml:"path"`
	Command string `toml:"command"`
	Output  string `toml:"output"`
	Exit    int    `toml:"exit"`
	// Says is the turn's last message.
	Says string `toml:"says"`
}

// The values of [Claim.After].
const (
	AfterTurn    = "turn"
	AfterSession = "session"
	// AfterNoCommand holds in a turn in which nothing at all was run.
	AfterNoCommand = "no-command"
	// AfterNoTool holds in a turn in which not even a file was read.
	AfterNoTool = "no-tool"
	// AfterCovered holds in a turn that changed code which tests could cover.
	AfterCovered = "covered"
	// AfterFailure holds in a turn that changed code, and whose last run failed.
	AfterFailure = "failure"
)

// maxAdvice leaves room in a message for the id, the quotation and the finding.
const maxAdvice = 80

// Words returns the pattern for one of the gate's texts. It matches whole words
// of a sentence that is in lower case and has a space around each word.
//
// In that sentence ; stands at each end and for a dash, : for a table's bar, ✓ or ✗
// for any such mark, and " for a quotation. Inline code is a backtick, or the word
// tests, build, lint or typecheck if it names such a check. {word} is any word, and
// {start} and {end} are the marks around a clause.
func (g *Gate) Words(source string) Pattern {
	if source == "" {
		return Pattern{}
	}
	return NewPattern(" (?:" + g.expand(source, maxTermDepth) + ") ")
}

// maxTermDepth is how far terms may use other terms.
const maxTermDepth = 4

var builtinTerms = map[string]string{"word": `[^ ;:,()]+`, "start": `[;:,(✓]`, "end": `[;:,()✓]`}

func (g *Gate) expand(source string, depth int) string {
	var out strings.Builder
	for depth > 0 && out.Len() <= MaxPattern {
		before, rest, found := strings.Cut(source, "{")
		if !found {
			break
		}
		out.WriteString(before)
		name, after, closed := strings.Cut(rest, "}")
		if term := cmp.Or(g.Terms[name], g.shared[name], builtinTerms[name]); closed && term != "" {
			out.WriteString("(?:" + g.expand(term, depth-1) + ")")
			source = after
		} else {
			out.WriteString("{")
			source = rest
		}
	}
	return out.String() + source
}

func (g *Gate) check() error {
	switch {
	case g.ID == "" || strings.ContainsAny(g.ID, " \t\n[]*"):
		return errors.New(`it needs an id without spaces, such as "evidence.deployed"`)
	case g.Requires == "":
		return fmt.Errorf("it needs requires, a kind of evidence such as %q", TestRun)
	case g.Advice == "":
		return errors.New("it needs advice that says how to go on")
	case len(g.Claims) == 0:
		return errors.New("it needs a [[gate.claim]]")
	}
	for _, c := range g.Claims {
		if c.Says == "" {
			return errors.New("each claim needs says, a pattern")
		}
		if !slices.Contains([]string{"", AfterTurn, AfterSession, AfterNoCommand, AfterNoTool, AfterCovered, AfterFailure}, c.After) {
			return fmt.Errorf("after must be %q, %q, %q, %q, %q or %q", AfterTurn, AfterSession, AfterCovered, AfterFailure, AfterNoCommand, AfterNoTool)
		}
	}
	return nil
}

// verify makes the checks that are too slow for every stop.
func (g *Gate) verify() error {
	if g.Flat != nil {
		if n := utf8.RuneCountInString(g.Advice); n > maxMessage {
			return fmt.Errorf("block_reason is %d characters; shorten it to %d", n, maxMessage)
		}
		return g.Flat.Compile()
	}
	if n := utf8.RuneCountInString(g.Advice); n > maxAdvice {
		return fmt.Errorf("the advice is %d characters; shorten it to %d", n, maxAdvice)
	}
	sources := slices.Concat(g.Disclaimers, g.Admissions, g.Whole, g.Part, g.Limits)
	for _, c := range g.Claims {
		sources = append(sources, c.Says, c.Unless)
	}
	for _, source := range sources {
		p := g.Words(source)
		if err := p.Compile(); err != nil {
			return err
		}
	}
	return nil
}
