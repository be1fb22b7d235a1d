// Package claim finds what the last message of a turn claims. The gates of a
// pack say which words make a claim; this package knows enough Markdown and
// English to tell a statement from a negation, a plan, a question or a quotation.
package claim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/crate/pkg/pack"
)

// MaxMessage is how much of a message's end is read, in bytes.
const MaxMessage = 64 << 10

// A Claim is a statement that a gate holds to evidence.
type Claim struct {
	Gate *pack.Gate
	// Quote is the writer's own words.
	Quote string
	// After, Or and Vague are those of the gate's claim that matched.
	After string
	Or    []string
	Vague bool
	// Outright says that the claim is the writer's report, or all that its
	// clause says, and so no aside in an explanation.
	Outright bool
	// Admitted reports whether the message owns up to failed or stale evidence.
	Admitted func() bool
	// Width says how much the claim is about. It is nil if the gate does not tell.
	Width func() Width
}

// A Width is how much of what could be checked a claim is about. It may be neither.
type Width struct {
	Whole, Part bool
	// Count is the number in "all 48 tests pass".
	Count int
}

// A Finder looks for the claims of some gates. It is not safe for concurrent use.
type Finder struct {
	Gates []*pack.Gate
	// Strict counts more wordings, and doubtful ones.
	Strict bool
	// Problems gains the patterns that did not compile or ran out of time.
	Problems []error

	patterns map[patternKey]*pack.Pattern
}

type patternKey struct {
	gate   *pack.Gate
	source string
}

// Find lists the message's claims, gate by gate.
func (f *Finder) Find(message string) (claims []Claim) {
	message = message[max(0, len(message)-MaxMessage):]
	all, lower := sentences(message), strings.ToLower(message)
	for _, g := range f.Gates {
		if g.Flat != nil {
			if at := g.Flat.FindAll(message, 1); at != nil {
				claims = append(claims, Claim{Gate: g, Quote: message[at[0][0]:at[0][1]], Outright: true, Admitted: func() bool { return false }})
			}
			f.report(g, g.Flat)
			continue
		}
		if len(g.Keywords) > 0 && !slices.ContainsFunc(g.Keywords, func(k string) bool { return strings.Contains(lower, strings.ToLower(k)) }) {
			continue
		}
		var found []Claim
		for _, c := range g.Claims {
			if c.Strict && !f.Strict {
				continue
			}
			for i := range all {
				s := &all[i]
				from, to := f.claimIn(s, g, c)
				if from == to {
					continue
				}
				outright := s.outright(from, to)
				found = append(found, Claim{
					Gate: g, Quote: s.quote(from, to), After: c.After, Or: strings.Fields(c.Or), Vague: c.Vague, Outright: outright || f.Strict,
					Width: sync.OnceValue(func() Width { return f.width(all, s, g, from, to) }),
				})
				// A later sentence may claim more, but not for ever.
				if outright && len(found) >= maxClaims {
					break
				}
			}
		}
		if slices.ContainsFunc(found, isVague) && f.says(all, g, g.Disclaimers, nil) {
			found = slices.DeleteFunc(found, isVague)
		}
		admitted := sync.OnceValue(func() bool { return f.says(all, g, g.Admissions, (*sentence).admits) })
		for _, c := range found {
			c.Admitted = admitted
			claims = append(claims, c)
		}
	}
	return claims
}

func isVague(c Claim) bool { return c.Vague }

// maxClaims bounds the claims of one gate that are weighed.
const maxClaims = 16

// width reads the phrase around s.words[from:to].
func (f *Finder) width(all []sentence, s *sentence, g *pack.Gate, from, to int) (w Width) {
	from -= len(since(s.words[:from], lists.PartStarts))
	to += len(upTo(s.words[to-1:], lists.PartEnds)) - 1
	says := func(source string) bool {
		_, _, ok := f.match(g, source, s.formOf(from-1, to+1))
		return ok
	}
	w.Part = slices.ContainsFunc(g.Part, says) || f.says(all, g, g.Limits, nil)
	w.Whole = !w.Part && slices.ContainsFunc(g.Whole, says)
	if to > from+1 && s.words[from].text == "all" {
		w.Count, _ = strconv.Atoi(strings.ReplaceAll(s.words[from+1].text, ",", "")) // any other word is 0
	}
	return w
}

// claimIn finds the first words of s that make the claim, if any do.
func (f *Finder) claimIn(s *sentence, g *pack.Gate, c pack.Claim) (first, last int) {
	f.each(s, g, c.Says, func(from, to int) bool {
		if !s.asserts(from, to, f.Strict) {
			return true
		}
		// A claim in "I checked the links; all tests pass" is not about links.
		start, end := from-len(since(s.words[:from], lists.Contrasts)), to+len(upTo(s.words[to:], lists.Contrasts))
		if _, _, excused := f.match(g, c.Unless, s.formOf(start-1, end+1)); !excused {
			first, last = from, to
		}
		return first == last
	})
	return first, last
}

// says reports whether any pattern matches words that accept, if given, accepts.
func (f *Finder) says(all []sentence, g *pack.Gate, sources []string, accept func(s *sentence, from, to int) bool) (found bool) {
	for _, source := range sources {
		for i := 0; i < len(all) && !found; i++ {
			f.each(&all[i], g, source, func(from, to int) bool {
				found = accept == nil || accept(&all[i], from, to)
				return !found
			})
		}
	}
	return found
}

// each calls next for the words of each match, overlapping ones too, less the
// punctuation at their ends, until it returns false.
func (f *Finder) each(s *sentence, g *pack.Gate, source string, next func(from, to int) bool) {
	for first := 0; first < len(s.words); first++ {
		form := s.formOf(first, len(s.words))
		start, end, ok := f.match(g, source, form)
		if !ok {
			return
		}
		first += strings.Count(form[:start], " ")
		from, to := max(first, 1), min(first+strings.Count(form[start:end], " ")-1, len(s.words)-1)
		for from < to && isBreak(s.words[from].text) {
			from++
		}
		for from < to && isBreak(s.words[to-1].text) {
			to--
		}
		if from < to && !next(from, to) {
			return
		}
	}
}

func (f *Finder) match(g *pack.Gate, source, form string) (start, end int, ok bool) {
	if source == "" {
		return 0, 0, false
	}
	p := f.patterns[patternKey{g, source}]
	if p == nil {
		p = new(g.Words(source))
		if f.patterns == nil {
			f.patterns = map[patternKey]*pack.Pattern{}
		}
		f.patterns[patternKey{g, source}] = p
	}
	at := p.FindAll(form, 1)
	f.report(g, p)
	if at == nil {
		return 0, 0, false
	}
	return at[0][0], at[0][1], true
}

func (f *Finder) report(g *pack.Gate, p *pack.Pattern) {
	if p.Err() == nil {
		return
	}
	err := fmt.Errorf("gate %q: %w", g.ID, p.Err())
	if !slices.ContainsFunc(f.Problems, func(old error) bool { return old.Error() == err.Error() }) {
		f.Problems = append(f.Problems, err)
	}
}
