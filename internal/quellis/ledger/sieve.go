package ledger

import (
	"slices"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// A sieve matches paths as a .gitignore does. A session may edit a hundred thousand
// files, so a path meets only the patterns whose longest plain text it holds.
type sieve struct {
	patterns, plain []string
	pairs           []uint64 // of each plain text
	// matchers has one for each set of patterns that some path has met.
	matchers map[string]*gitignore.Matcher
	met      []byte
}

func newSieve(patterns []string) *sieve {
	s := &sieve{matchers: map[string]*gitignore.Matcher{}}
	for _, p := range patterns {
		if strings.TrimSpace(p) != "" && p[0] != '#' {
			s.patterns, s.plain = append(s.patterns, p), append(s.plain, longestPlain(p))
			s.pairs = append(s.pairs, pairsOf(s.plain[len(s.plain)-1]))
		}
	}
	return s
}

// longestPlain finds text that every path which matches the pattern holds.
func longestPlain(pattern string) string {
	pattern = strings.TrimPrefix(strings.TrimPrefix(pattern, "\ufeff"), "!")
	if first := strings.IndexAny(pattern, `[\`); first >= 0 {
		pattern = pattern[:first] + "*" + pattern[min(len(pattern), max(first+1, strings.LastIndexAny(pattern, `]\`)+1)):]
	}
	parts := strings.FieldsFunc(pattern, func(c rune) bool { return strings.ContainsRune("*?/ \t\r", c) })
	return slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
}

// pairsOf has a bit for each two bytes in a row, which rules out most searches.
func pairsOf(s string) (bits uint64) {
	for i := 1; i < len(s); i++ {
		bits |= 1 << ((s[i-1]*7 + s[i]) % 64)
	}
	return bits
}

func (s *sieve) match(rel string, isDir bool) bool {
	s.met = s.met[:0]
	pairs := pairsOf(rel)
	for i, plain := range s.plain {
		if s.pairs[i]&^pairs == 0 && strings.Contains(rel, plain) {
			s.met = append(append(s.met, s.patterns[i]...), '\n')
		}
	}
	if len(s.met) == 0 {
		return false
	}
	m := s.matchers[string(s.met)]
	if m == nil {
		m = gitignore.New("")
		m.AddPatterns(slices.Clone(s.met), "")
		remember(s.matchers, string(s.met), m)
	}
	return m.MatchPath(rel, isDir)
}
