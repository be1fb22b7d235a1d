package ledger

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/git-pkgs/gitignore"

	"example.com/crate/internal/config"
	"example.com/crate/internal/quellis/pattern"
	"example.com/crate/internal/shell"
	"example.com/crate/pkg/pack"
)

// Rules are a project's runners and kinds of file, ready for use. They are not
// safe for concurrent use.
type Rules struct {
	root     string
	runners  []*runner
	programs []shell.Program
	// Problems names the project's runners that are broken and left out.
	Problems []error

	ignore, code, migrations *gitignore.Matcher
	scratch                  func() *gitignore.Matcher

	// Sessions repeat their programs, scripts and paths.
	byProgram map[string][]form
	scripts   map[[2]string]*script
	files     map[string]fileKind
	// text is room that is used again.
	text pattern.Text
}

// maxCached bounds each of the maps above.
const maxCached = 2048

func remember[K comparable, V any](cache map[K]V, key K, value V) V {
	if len(cache) >= maxCached {
		clear(cache)
	}
	cache[key] = value
	return value
}

type runner struct {
	*pack.Runner
	signs
	// unless has the runner's own, and those that hold for its whole kind.
	unless []*pack.Pattern
}

type signs struct{ pass, partial, fail, empty, never, errors, ignore pattern.Set }

func signsOf(r *pack.Runner) signs {
	return signs{
		pattern.New(r.Pass...), pattern.New(r.Partial...), pattern.New(r.Fail...), pattern.New(r.Empty...),
		pattern.New(r.Never...), pattern.New(r.Errors...), pattern.New(r.Ignore...),
	}
}

func (s *signs) add(t signs) {
	s.pass, s.partial, s.fail = append(s.pass, t.pass...), append(s.partial, t.partial...), append(s.fail, t.fail...)
	s.empty, s.never = append(s.empty, t.empty...), append(s.never, t.never...)
	s.errors, s.ignore = append(s.errors, t.errors...), append(s.ignore, t.ignore...)
}

// NewRules prepares the rules of set's project.
func NewRules(set *pack.Set) *Rules {
	list, source, problems := set.Runners()
	r := &Rules{
		root: set.Root, programs: set.Programs(), Problems: problems,
		ignore: matcher(source.Ignore), code: matcher(source.Code), migrations: matcher(source.Migrations),
		byProgram: map[string][]form{}, scripts: map[[2]string]*script{}, files: map[string]fileKind{},
	}
	r.scratch = sync.OnceValue(func() *gitignore.Matcher {
		text, _ := config.ReadFile(filepath.Join(set.Root, ".gitignore")) // most have one
		return matcher(append([]string{string(text)}, source.Scratch...))
	})
	own := make([]signs, len(list))
	for i, p := range list {
		own[i] = signsOf(p)
	}
	for i, p := range list {
		run := &runner{Runner: p, unless: []*pack.Pattern{&p.Unless}}
		run.add(own[i])
		// A test runner that lists no signs may start any other.
		borrows := p.Kind == pack.TestRun && len(p.Pass)+len(p.Fail) == 0
		for j, other := range list {
			common := len(other.Commands) == 0
			if i == j || p.Kind == "" || other.Kind != p.Kind || p.Alone || other.Alone || !common && !borrows {
				continue
			}
			run.add(own[j])
			if common {
				run.unless = append(run.unless, &other.Unless)
			}
		}
		r.runners = append(r.runners, run)
	}
	return r
}

// Kinds lists the kinds of evidence that some runner gives.
func (r *Rules) Kinds() (kinds []string) {
	for _, run := range r.runners {
		if run.Kind != "" && !slices.Contains(kinds, run.Kind) {
			kinds = append(kinds, run.Kind)
		}
	}
	return kinds
}

// A form is one of a runner's commands, less the program.
type form struct {
	runner *runner
	words  []string
}

func (r *Rules) formsOf(program string) []form {
	forms, ok := r.byProgram[program]
	if ok {
		return forms
	}
	for _, run := range r.runners {
		for _, command := range run.Commands {
			if words := strings.Fields(command); isProgram(words[0], program) {
				forms = append(forms, form{run, words[1:]})
			}
		}
	}
	return remember(r.byProgram, strings.Clone(program), forms)
}

// isProgram matches a name wherever the program is, and a path by its end.
func isProgram(glob, program string) bool {
	if !strings.Contains(glob, "/") {
		return pattern.Word(glob, path.Base(program))
	}
	return pattern.Word("{,*/}"+path.Clean(glob), program)
}

func (f form) accepts(args []string, stdin string) bool {
	words := f.words
	for _, arg := range args {
		if len(words) > 0 && pattern.Word(words[0], arg) {
			words = words[1:]
		}
	}
	if len(words) > 0 {
		return false
	}
	text := strings.Join(args, " ")
	if stdin != "" {
		text += "\n" + stdin
	}
	text = text[:min(len(text), 16<<10)]
	run := f.runner
	return (!run.Args.IsSet() || run.Args.Match(text)) && !slices.ContainsFunc(run.unless, func(p *pack.Pattern) bool { return p.Match(text) })
}

// match finds the runner that judges c, and the one that says what c changes.
func (r *Rules) match(c *shell.Command) (evidence, change *runner) {
	args := c.Args
	// "sh scripts/check" is the script's run.
	launches := len(args) > 1 && slices.Contains([]string{"sh", "bash", "zsh"}, c.Name()) && !strings.HasPrefix(args[1], "-")
	end := 1
	if launches {
		end = 2
	}
	for i := 0; i < end && i < len(args); i++ {
		for _, f := range r.formsOf(args[i]) {
			switch run := f.runner; {
			case run.Launches:
				if f.accepts(args[i+1:], "") {
					end = max(end, i+8)
				}
			case run.Changes != "":
				if change == nil && f.accepts(args[i+1:], c.Stdin) {
					change = run
				}
			case evidence == nil || evidence.Guess && !run.Guess:
				if f.accepts(args[i+1:], c.Stdin) {
					evidence = run
				}
			}
		}
	}
	return evidence, change
}

func (r *runner) name() string { return cmp.Or(r.Name, r.Commands[0]) }

func matcher(patterns []string) *gitignore.Matcher {
	m := gitignore.New("")
	m.AddPatterns([]byte(strings.Join(patterns, "\n")), "")
	return m
}

// A fileKind says what a change to a file does to evidence.
type fileKind struct{ source, code, migration, scratch bool }

// kindOf takes a path relative to the project.
func (r *Rules) kindOf(rel string) fileKind {
	kind, ok := r.files[rel]
	if ok || rel == "" {
		return kind
	}
	// What is written may be a folder, as in "rm -r docs".
	ignores := func(m *gitignore.Matcher) bool {
		return m.MatchPath(rel, false) || path.Ext(rel[1:]) == "" && m.MatchPath(rel, true)
	}
	if !ignores(r.ignore) {
		kind = fileKind{true, r.code.MatchPath(rel, false), r.migrations.MatchPath(rel, false), ignores(r.scratch())}
	}
	return remember(r.files, strings.Clone(rel), kind)
}
