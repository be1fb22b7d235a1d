package ledger

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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

	ignore, code, uncovered, migrations *sieve
	scratch                             func() *sieve
	// anyProgram judges a program that is known only as the project's own.
	anyProgram *runner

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
	// unless and narrow have the runner's own, and those that hold for its whole kind.
	unless, narrow []*pack.Pattern
}

type signs struct{ pass, partial, fail, empty, never, errors, ignore, lacks pattern.Set }

func signsOf(r *pack.Runner) signs {
	return signs{
		pattern.New(r.Pass...), pattern.New(r.Partial...), pattern.New(r.Fail...), pattern.New(r.Empty...),
		pattern.New(r.Never...), pattern.New(r.Errors...), pattern.New(r.Ignore...), pattern.New(r.Lacks...),
	}
}

func (s *signs) add(t signs) {
	s.pass, s.partial, s.fail = append(s.pass, t.pass...), append(s.partial, t.partial...), append(s.fail, t.fail...)
	s.empty, s.never = append(s.empty, t.empty...), append(s.never, t.never...)
	s.errors, s.ignore, s.lacks = append(s.errors, t.errors...), append(s.ignore, t.ignore...), append(s.lacks, t.lacks...)
}

// NewRules prepares the rules of set's project.
func NewRules(set *pack.Set) *Rules {
	list, source, problems := set.Runners()
	r := &Rules{
		root: set.Root, programs: set.Programs(), Problems: problems,
		ignore: newSieve(source.Ignore), code: newSieve(source.Code), uncovered: newSieve(source.Uncovered), migrations: newSieve(source.Migrations),
		byProgram: map[string][]form{}, scripts: map[[2]string]*script{}, files: map[string]fileKind{},
	}
	r.scratch = sync.OnceValue(func() *sieve {
		text, _ := config.ReadFile(filepath.Join(set.Root, ".gitignore")) // most have one
		return newSieve(append(strings.Split(string(text), "\n"), source.Scratch...))
	})
	own := make([]signs, len(list))
	for i, p := range list {
		own[i] = signsOf(p)
	}
	for i, p := range list {
		run := &runner{Runner: p, unless: []*pack.Pattern{&p.Unless}, narrow: []*pack.Pattern{&p.Narrow}}
		run.add(own[i])
		// A test runner that lists no signs may start any other.
		borrows := p.Kind == pack.TestRun && len(p.Pass)+len(p.Fail) == 0
		for j, other := range list {
			common := len(other.Commands) == 0
			if i == j || p.Kind == "" || other.Kind != p.Kind || p.Alone || other.Alone || !common && !borrows {
				continue
			}
			lent := own[j]
			if common {
				run.unless, run.narrow = append(run.unless, &other.Unless), append(run.narrow, &other.Narrow)
			} else if len(other.Pass)+len(other.Fail) == 0 {
				lent.empty = nil // which tells what else such a command may have started
			}
			run.add(lent)
		}
		if p.Kind == pack.ProgramRun {
			r.anyProgram = run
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
			words := strings.Fields(command)
			if isProgram(words[0], program) && !slices.ContainsFunc(run.Except, func(glob string) bool { return isProgram(glob, program) }) {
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
	text, run := textOf(args, stdin), f.runner
	return (!run.Args.IsSet() || run.Args.Match(text)) && !anyMatch(run.unless, text)
}

func textOf(args []string, stdin string) string {
	text := strings.Join(args, " ")
	if stdin != "" {
		text += "\n" + stdin
	}
	return text[:min(len(text), 16<<10)]
}

func anyMatch(patterns []*pack.Pattern, text string) bool {
	return slices.ContainsFunc(patterns, func(p *pack.Pattern) bool { return p.Match(text) })
}

// A judgeOf is a runner that took a command, and the arguments that it saw.
type judgeOf struct {
	*runner
	args []string
}

// sideKinds are those that a command can give beside another: "npm run check"
// may test, lint and build. Of all the other kinds it gives one.
var sideKinds = [...]string{pack.Build, pack.Lint, pack.TypeCheck, pack.ProgramRun}

// judges has the runner of the main kind, then one for each of sideKinds.
type judges [1 + len(sideKinds)]judgeOf

// match finds the runners that judge c, and the one that says what c changes.
func (r *Rules) match(c *shell.Command) (evidence judges, change *runner) {
	args := c.Args
	// "sh scripts/check" is the script's run.
	launches := len(args) > 1 && slices.Contains([]string{"sh", "bash", "zsh"}, c.Name()) && !strings.HasPrefix(args[1], "-")
	end := 1
	if launches {
		end = 2
	}
	for i := 0; i < end && i < len(args); i++ {
		for _, f := range r.formsOf(args[i]) {
			run := f.runner
			slot := &evidence[1+slices.Index(sideKinds[:], run.Kind)]
			switch {
			case run.Launches:
				if f.accepts(args[i+1:], "") {
					end = max(end, i+8)
				}
			case run.Changes != "":
				if change == nil && f.accepts(args[i+1:], c.Stdin) {
					change = run
				}
			case slot.runner == nil || slot.Guess && !run.Guess:
				if f.accepts(args[i+1:], c.Stdin) {
					*slot = judgeOf{run, args[i+1:]}
				}
			}
		}
	}
	// A tool that we know is not the project's program.
	const program = len(sideKinds)
	if change != nil || slices.ContainsFunc(evidence[:program], func(j judgeOf) bool { return j.runner != nil && !j.Guess }) {
		evidence[program] = judgeOf{}
	}
	return evidence, change
}

func (r *runner) name() string { return cmp.Or(r.Name, r.Commands[0]) }

// A fileKind says what a change to a file does to evidence.
type fileKind struct{ source, code, covered, migration, scratch bool }

// kindOf takes a path relative to the project.
func (r *Rules) kindOf(rel string) fileKind {
	kind, ok := r.files[rel]
	if ok || rel == "" {
		return kind
	}
	// What is written may be a folder, as in "rm -r docs".
	ignores := func(s *sieve) bool {
		return s.match(rel, false) || path.Ext(rel[1:]) == "" && s.match(rel, true)
	}
	if !ignores(r.ignore) {
		kind = fileKind{source: true, code: r.code.match(rel, false), migration: r.migrations.match(rel, false), scratch: ignores(r.scratch())}
		kind.covered = kind.code && !r.uncovered.match(rel, false)
	}
	return remember(r.files, strings.Clone(rel), kind)
}
