// Package ignore applies a tree's gitignore files while the tree is walked.
package ignore

import (
	"sync"

	"github.com/git-pkgs/gitignore"

	"example.com/crate/internal/tree"
)

// MaxFile is the size past which an ignore file is not read.
const MaxFile = 1 << 20

// Rules are the ignore files that apply in one folder. They are compiled on
// first use and safe for concurrent use. Nil Rules ignore nothing.
type Rules struct {
	outer *Rules
	dir   string
	text  []byte

	compile sync.Once
	matcher *gitignore.Matcher
}

// Repository returns the rules that hold before any .gitignore: .git/info/exclude.
func Repository(root tree.Dir) *Rules {
	text, _ := root.ReadFile(".git/info/exclude", MaxFile)
	return &Rules{text: text}
}

// With adds the text of an ignore file in dir, which is "" at the top.
func (r *Rules) With(dir string, text []byte) *Rules {
	return &Rules{outer: r, dir: dir, text: text}
}

// Match reports whether a relative path is ignored.
func (r *Rules) Match(path string, isDir bool) bool {
	if r == nil {
		return false
	}
	r.compile.Do(func() {
		r.matcher = gitignore.New("")
		r.addTo(r.matcher)
	})
	return r.matcher.MatchPath(path, isDir)
}

func (r *Rules) addTo(m *gitignore.Matcher) {
	if r.outer != nil {
		r.outer.addTo(m)
	}
	m.AddPatterns(r.text, r.dir)
}
