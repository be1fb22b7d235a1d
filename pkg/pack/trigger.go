package pack

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"example.com/crate/internal/quellis/loss"
	"example.com/crate/internal/text"
)

// A Type says how firm a rule is.
type Type string

// The types. At the intensity Chill only the first is on.
const (
	NonNegotiable Type = "non-negotiable"
	Convention    Type = "convention"
	Evidence      Type = "evidence"
)

// The values of [Condition.Evidence].
const (
	FailingTest = "failing-test" // the latest test run failed
	Failure     = "failure"      // some command failed lately
)

// maxMessage is the length of a block's whole message.
const maxMessage = 200

// A Trigger blocks a call if a condition of When holds, none of Except and none
// of Unless. Except says that the rule is not about this call, Unless that it was met.
type Trigger struct {
	ID   string `toml:"id"`
	Type Type   `toml:"type"`
	// Message says what is missing and how to go on. {file} stands for the file
	// and {name} for the dependency.
	Message string `toml:"message"`
	// After, if set, stands in for Message when the change has been made already.
	After string `toml:"after"`
	// Advice is a few words that stand in for Message beside other triggers'.
	Advice string `toml:"advice"`
	// Protect makes every change to a file count: deleting, moving or restoring
	// it too, and outside the project too.
	Protect bool `toml:"protect"`
	// Remember keeps a file that met the rule free for the rest of the work.
	Remember bool `toml:"remember"`
	// Ask leaves the call to the user, in a client that can ask them. AskWhen
	// does so only if one of its conditions holds.
	Ask     bool        `toml:"ask"`
	AskWhen []Condition `toml:"ask_when"`

	When     []Condition `toml:"when"`
	Except   []Condition `toml:"except"`
	Unless   []Condition `toml:"unless"`
	Examples []Example   `toml:"example"`

	// Flat is set, in place of the conditions, for a trigger of a pretool.v1 pack.
	Flat *Flat `toml:"-"`
}

// A Condition holds if every key that it sets does; a list, if any item does.
// docs/pack-format.md describes each key.
type Condition struct {
	Tools    []string `toml:"tools"`
	Input    Pattern  `toml:"input"`
	Commands []string `toml:"commands"`

	Arguments Pattern  `toml:"arguments"`
	Typed     Pattern  `toml:"typed"`
	Rewrites  []string `toml:"rewrites"`
	Loses     []string `toml:"loses"`
	Modes     []string `toml:"modes"`
	Exists    []string `toml:"exists"`
	Temporary bool     `toml:"temporary"`

	Paths   []string `toml:"paths"`
	Names   []string `toml:"names"`
	Words   []string `toml:"words"`
	Folders []string `toml:"folders"`

	Added        Pattern   `toml:"added"`
	Content      Pattern   `toml:"content"`
	Comment      Pattern   `toml:"comment"`
	FileComment  Pattern   `toml:"file_comment"`
	CommentsOnly bool      `toml:"comments_only"`
	Only         Pattern   `toml:"only"`
	NewTables    *Tables   `toml:"new_tables"`
	Template     *Template `toml:"template"`
	Settings     []string  `toml:"settings"`
	ClientRuns   bool      `toml:"client_runs"`
	Dependencies []string  `toml:"dependencies"`
	NamedIn      []string  `toml:"named_in"`

	Evidence string  `toml:"evidence"`
	UserSaid Pattern `toml:"user_said"`
	// UserAsked holds the sources of patterns: see [Request].
	UserAsked []string `toml:"user_asked"`

	Not *Condition `toml:"not"`
}

// Tables holds if a migration touches no table but those that it creates. Each
// match of either pattern ends with the table's name.
type Tables struct {
	Creates Pattern `toml:"creates"`
	Touches Pattern `toml:"touches"`
}

// What a request's pattern sees in place of a mention of the file, branch or
// other thing that a call is aimed at, and of the whole command.
const (
	TargetMark  = "{target}"
	CommandMark = "{command}"
)

// Request returns the pattern for an item of [Condition.UserAsked]. It sees the
// user's words in lower case. In it, {words} is a few words that add no clause
// and no other object, as "both of the old" and "a.js and" do not.
func Request(source string) Pattern {
	const words = `(?:(?!\b(?:from|in|inside|of(?! (?:the|my|those|these) )|to|on|for|with|within|into|but|not|never|don't|then|after|before|when|so|because)\b)[^.;!?\n]){0,60}?`
	return NewPattern(strings.ReplaceAll(source, "{words}", words))
}

// A Template holds if an edit puts a new value into a string that interpolates.
type Template struct {
	// Keywords spare the patterns: the string must hold one. Only a capital
	// in a keyword makes letter case matter.
	Keywords []string `toml:"keywords"`
	// Before and NotBefore see the code in front of the opening quote.
	Before    Pattern `toml:"before"`
	NotBefore Pattern `toml:"not_before"`
	// Text sees the string, with ${} for each value and ? for each safe one.
	Text Pattern `toml:"text"`
	// Safe sees each value's expression.
	Safe Pattern `toml:"safe"`
}

// An Example is a call, and what its trigger must make of it.
type Example struct {
	// Expect is "block" or "allow".
	Expect string `toml:"expect"`
	// The call is a Command, or Text written to Path, or a Tool with JSON Input.
	Command string `toml:"command"`
	Path    string `toml:"path"`
	Text    string `toml:"text"`
	Tool    string `toml:"tool"`
	Input   string `toml:"input"`
	// What came before it.
	Files        map[string]string `toml:"files"`
	UserSaid     string            `toml:"user_said"`
	TestsFailing bool              `toml:"tests_failing"`
}

func (t *Trigger) label(index int) string {
	if t.ID == "" {
		return strconv.Itoa(index + 1)
	}
	return strconv.Quote(t.ID)
}

// eachCondition visits the conditions, nested ones included, until f fails.
func (t *Trigger) eachCondition(f func(*Condition) error) error {
	for _, list := range [][]Condition{t.When, t.Except, t.Unless, t.AskWhen} {
		for i := range list {
			for c := &list[i]; c != nil; c = c.Not {
				if err := f(c); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (t Type) lower() Type { return Type(strings.ToLower(strings.TrimSpace(string(t)))) }

func (t *Trigger) finish(p *Pack) error {
	t.Type = t.Type.lower()
	switch {
	case t.ID == "" || strings.ContainsAny(t.ID, " \t\n[]*"):
		return errors.New(`it needs an id without spaces, such as "convention.no-todo"`)
	case t.Type != NonNegotiable && t.Type != Convention:
		return fmt.Errorf("type must be %q or %q", NonNegotiable, Convention)
	case t.Message == "":
		return errors.New("it needs a message that says what is missing and how to go on")
	case len(t.When) == 0:
		return errors.New("it needs a [[trigger.when]] that says what it matches")
	}
	return t.eachCondition(func(c *Condition) (err error) {
		for _, list := range []*[]string{&c.Tools, &c.Commands, &c.Paths, &c.Names, &c.Words, &c.Folders, &c.Settings, &c.Dependencies, &c.NamedIn, &c.Rewrites, &c.Exists, &c.UserAsked} {
			if *list, err = p.expand(*list); err != nil {
				return err
			}
		}
		if c.Evidence != "" && c.Evidence != FailingTest && c.Evidence != Failure {
			return fmt.Errorf("evidence must be %q or %q", FailingTest, Failure)
		}
		for _, kind := range c.Loses {
			if !slices.Contains(loss.Kinds, kind) {
				return fmt.Errorf("loses has %q; use %s", kind, strings.Join(loss.Kinds, ", "))
			}
		}
		if reflect.ValueOf(c).Elem().IsZero() {
			return errors.New("a condition is empty, and would match every call")
		}
		return nil
	})
}

// expand puts in the named lists. A name has no slash, unlike "@scope/package".
func (p *Pack) expand(list []string) (expanded []string, err error) {
	for _, item := range list {
		name, ok := strings.CutPrefix(item, "@")
		if !ok || strings.Contains(name, "/") {
			expanded = append(expanded, item)
			continue
		}
		items, ok := p.Lists[name]
		if !ok {
			items, ok = core.Lists[name]
		}
		if !ok {
			names := slices.AppendSeq(slices.Collect(maps.Keys(p.Lists)), maps.Keys(core.Lists))
			return nil, fmt.Errorf("there is no list %q; did you mean \"@%s\"?", item, text.Nearest(name, names))
		}
		expanded = append(expanded, items...)
		if len(expanded) > maxList {
			return nil, fmt.Errorf("a list is over the limit of %d items", maxList)
		}
	}
	return expanded, nil
}

const maxList = 2000

func (t *Trigger) verify() error {
	if t.Flat != nil {
		return t.Flat.verify(t.Message)
	}
	for _, message := range []string{t.Message, t.After} {
		if n := utf8.RuneCountInString("[quellis:" + t.ID + "] " + message); n > maxMessage {
			return fmt.Errorf("the message is %d characters with its id; shorten it to %d", n, maxMessage)
		}
	}
	return t.eachCondition(func(c *Condition) error {
		patterns := c.patterns()
		for _, source := range c.UserAsked {
			patterns = append(patterns, new(Request(source)))
		}
		for _, p := range patterns {
			if err := p.Compile(); err != nil {
				return err
			}
		}
		return verifyGlobs(slices.Concat(c.Tools, c.Commands, c.Paths, c.Names, c.Dependencies, c.NamedIn, c.Rewrites))
	})
}

func verifyGlobs(globs []string) error {
	for _, glob := range globs {
		if strings.TrimSpace(glob) == "" || !doublestar.ValidatePattern(glob) {
			return fmt.Errorf("bad glob %q: it is empty or leaves a bracket open", glob)
		}
	}
	return nil
}

func (c *Condition) patterns() []*Pattern {
	list := []*Pattern{&c.Input, &c.Added, &c.Content, &c.Comment, &c.FileComment, &c.UserSaid, &c.Arguments, &c.Typed, &c.Only}
	if t := c.NewTables; t != nil {
		list = append(list, &t.Creates, &t.Touches)
	}
	if t := c.Template; t != nil {
		list = append(list, &t.Before, &t.NotBefore, &t.Text, &t.Safe)
	}
	return list
}

// Err returns the first fault that using the trigger's patterns has met.
func (t *Trigger) Err() error {
	first := func(patterns ...*Pattern) error {
		for _, p := range patterns {
			if p.Err() != nil {
				return fmt.Errorf("trigger %q: %w", t.ID, p.Err())
			}
		}
		return nil
	}
	if t.Flat != nil {
		return first(&t.Flat.Match, &t.Flat.Suppress)
	}
	return t.eachCondition(func(c *Condition) error { return first(c.patterns()...) })
}
