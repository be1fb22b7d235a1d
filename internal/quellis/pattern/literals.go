package pattern

import (
	"regexp/syntax"
	"slices"
	"strings"
)

// literals is what every match of a pattern holds: one item of each list. A
// list that holds "" asks for nothing.
type literals struct {
	// best is the list that rules out the most.
	best []string
	// parts has a list for each part of the pattern.
	parts [][]string
}

// required reads the pattern once. One that Go can't parse requires nothing.
func (p *Pattern) required() *literals {
	if p.literals != nil {
		return p.literals
	}
	p.literals = &literals{best: []string{""}}
	if len(p.Source) > MaxSize || strings.HasPrefix(p.Source, "(?i") { // no literal ignores case
		return p.literals
	}
	re, err := syntax.Parse(p.Source, syntax.Perl)
	if err != nil {
		return p.literals
	}
	p.literals.best, _ = literalsOf(re)
	if re.Op == syntax.OpConcat {
		for _, part := range re.Sub {
			some, _ := literalsOf(part)
			p.literals.parts = append(p.literals.parts, some)
		}
	}
	return p.literals
}

func (p *Pattern) mayMatch(text string) bool {
	lacks := func(list []string) bool {
		return !slices.ContainsFunc(list, func(literal string) bool { return strings.Contains(text, literal) })
	}
	return p.Source != "" && !lacks(p.required().best) && !slices.ContainsFunc(p.required().parts, lacks)
}

// maxLiterals bounds the alternatives that are spelt out.
const maxLiterals = 24

// literalsOf also reports whether the literals are all that re matches.
func literalsOf(re *syntax.Regexp) (literals []string, exact bool) {
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 {
			return []string{string(re.Rune)}, true
		}
	case syntax.OpEmptyMatch:
		return []string{""}, true
	case syntax.OpCapture:
		return literalsOf(re.Sub[0])
	case syntax.OpPlus:
		literals, _ = literalsOf(re.Sub[0])
		return literals, false
	case syntax.OpAlternate:
		exact = true
		for _, sub := range re.Sub {
			some, whole := literalsOf(sub)
			literals, exact = append(literals, some...), exact && whole
		}
		if !exact && slices.Contains(literals, "") {
			return []string{""}, false
		}
		return literals, exact
	case syntax.OpConcat:
		best, run := []string{""}, []string{""}
		exact = true
		for _, sub := range re.Sub {
			some, whole := literalsOf(sub)
			if whole && len(run)*len(some) <= maxLiterals {
				run = product(run, some)
			} else {
				best, run, exact = better(better(best, run), some), []string{""}, false
			}
		}
		if exact {
			return run, true
		}
		return better(best, run), false
	}
	return []string{""}, false
}

func product(heads, tails []string) (all []string) {
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

// better prefers the list whose shortest literal is longer.
func better(a, b []string) []string {
	shortest := func(list []string) int {
		return len(slices.MinFunc(list, func(x, y string) int { return len(x) - len(y) }))
	}
	if shortest(b) > shortest(a) {
		return b
	}
	return a
}
