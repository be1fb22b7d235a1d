package pack

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// A Gate holds a kind of claim to its evidence. docs/quellis-stop.md describes each key.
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
	Admissions []string      `toml:"admissions"`
	Examples   []GateExample `toml:"example"`

	// Flat is set, in place of Claims, for a stop.v1 trigger or a contract's
	// claim. It is searched for in the message as written, and Advice is its
	// whole reason.
	Flat *Pattern `toml:"-"`
}

// A Claim is one way of saying what a gate guards.
type Claim struct {
	Says string `toml:"says"`
	// Unless sets the claim aside if it matches in the same clause.
	Unless string `toml:"unless"`
	// After makes it a claim only after a change, in this turn or in the session.
	After string `toml:"after"`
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
)

// maxAdvice leaves room in a message for the id, the quotation and the finding.
const maxAdvice = 80

// Words returns the pattern for one of the gate's texts. It matches whole words
// of a sentence that is in lower case and has a space around each word.
func (g *Gate) Words(source string) Pattern {
	if source == "" {
		return Pattern{}
	}
	var pairs []string
	for name, term := range g.Terms {
		pairs = append(pairs, "{"+name+"}", "(?:"+term+")")
	}
	source = strings.NewReplacer(pairs...).Replace(source)
	builtin := strings.NewReplacer("{word}", `[^ ;:,()]+`, "{start}", `[;:,(✓]`, "{end}", `[;:,()✓]`)
	return NewPattern(" (?:" + builtin.Replace(source) + ") ")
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
		if !slices.Contains([]string{"", AfterTurn, AfterSession, AfterNoCommand, AfterNoTool}, c.After) {
			return fmt.Errorf("after must be %q, %q, %q or %q", AfterTurn, AfterSession, AfterNoCommand, AfterNoTool)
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
	sources := slices.Concat(g.Disclaimers, g.Admissions)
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
